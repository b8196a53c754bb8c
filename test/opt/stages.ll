; One function through the stages, as docs/architecture.md follows it.
; RUN: %opt_ad -passes='ad<verify;print=normalise>' -disable-output %s > %t
; RUN: %opt_ad -passes='ad<verify;print=analyse>' -disable-output %s >> %t
; RUN: %opt_ad -passes='ad<verify;print=declare>' -disable-output %s >> %t
; RUN: %opt_ad -passes='ad<verify;print=count>' -disable-output %s >> %t
; RUN: %opt_ad -passes='ad<verify;print=linearise>' -disable-output %s >> %t
; RUN: %opt_ad -passes='ad<verify;print=transpose>' -disable-output %s >> %t
; RUN: %opt_ad -passes='ad<verify;print=plan>' -disable-output %s >> %t
; RUN: %opt_ad -passes='ad<verify;print=tape>' -disable-output %s >> %t
; RUN: %opt_ad -passes='ad<verify;print=emit>' -disable-output %s >> %t
; RUN: FileCheck %s < %t
; RUN: not %opt_ad -passes='ad<print=nonsense>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; UNKNOWN: there is no stage 'nonsense'

define void @square(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %at = getelementptr double, ptr %x, i64 %i
  %old = load double, ptr %at
  %new = fmul double %old, %old
  store double %new, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

@words = constant [18 x i8] c"reverse dup const\00"
declare double @__ad_request(ptr, ptr, ptr, ...)

define void @adjoint(ptr %x, ptr %dx, i64 %n) {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @square, ptr @words, ptr null, ptr %x, ptr %dx, i64 %n)
  ret void
}

; CHECK-LABEL: square after normalise
; CHECK: define internal void @square.1(ptr %x, i64 %n)

; CHECK-LABEL: square after analyse
; CHECK: %at: pointer to outside(x)+0+8k
; CHECK: %at: shadowed
; CHECK-NEXT: %old: active

; CHECK-LABEL: square after declare
; CHECK: declare {{.*}} @square.gradient(ptr, i64, ptr, ptr)
; CHECK-NOT: %index

; CHECK-LABEL: square after count
; CHECK: add i64 %n, -1
; CHECK: %index = phi i64
; CHECK-NOT: %shadow.0

; CHECK-LABEL: square after linearise
; CHECK: getelementptr double, ptr %shadow.0, i64 %i
; CHECK-NOT: @ad.scale

; The reverse blocks use values of the forward loop.
; CHECK-LABEL: square after transpose
; CHECK: [[SHADOW:%.+]] = getelementptr double, ptr %shadow.0, i64 %i
; CHECK: {{^}}reverse:
; CHECK: [[SEED:%.+]] = load double, ptr [[SHADOW]]
; CHECK-NEXT: store double 0.0{{.*}}, ptr [[SHADOW]]
; CHECK-NEXT: @ad.scale.f64(double [[SEED]], double %old)

; CHECK-LABEL: square after plan
; CHECK: loop 0: counted, reversed upwards
; CHECK-NEXT: tape in loop 0: %old = load
; CHECK-NOT: tape in
; CHECK: recompute in loop 0: {{.*}} = getelementptr double, ptr %shadow.0, i64 %i
; CHECK-NOT: tape in

; CHECK-LABEL: square after tape
; CHECK: @__ad_tape_allocate(ptr %tape, i64 {{%.+}}, i64 8)
; CHECK: store double %old
; CHECK: {{^}}reverse:
; CHECK-NOT: %old

; CHECK-LABEL: square after emit
; CHECK: define {{.*}} @square.gradient(ptr %0, i64 %1, ptr %tape, ptr %shadow.0)
; CHECK: {{^}}done:
; CHECK-NEXT: br label %reverse
; CHECK-NOT: freeze
