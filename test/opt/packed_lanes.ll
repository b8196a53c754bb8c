; The optimiser loads and stores masks as vectors of truth values, eight of which share a byte.
; RUN: %opt_ad -passes=ad %s -o %t.bc && %clang -w %t.bc -o %t && %t | FileCheck %s --match-full-lines

declare double @__ad_request(ptr, ptr, ptr, ...)
declare i32 @printf(ptr, ...)

@format = constant [10 x i8] c"%g %d %d\0A\00"
@words = constant [12 x i8] c"reverse out\00"
@masks = global [8 x i8] c"\05\09\00\00\00\00\00\00"

; Inverts the first mask, and gives x * x if its lane 2 was set.
define double @masked(double %x) {
  %mask = load <8 x i1>, ptr @masks
  %inverted = xor <8 x i1> %mask, splat (i1 true)
  store <8 x i1> %inverted, ptr @masks
  %is_set = extractelement <8 x i1> %mask, i64 2
  %square = fmul double %x, %x
  %y = select i1 %is_set, double %square, double %x
  ret double %y
}

; CHECK: 6 250 9
define i32 @main() {
  %slope = call double (ptr, ptr, ptr, ...) @__ad_request(ptr @masked, ptr @words, ptr null, double 3.0)
  %first = load i8, ptr @masks
  %second = load i8, ptr getelementptr (i8, ptr @masks, i64 1)
  %a = zext i8 %first to i32
  %b = zext i8 %second to i32
  call i32 (ptr, ...) @printf(ptr @format, double %slope, i32 %a, i32 %b)
  ret i32 0
}
