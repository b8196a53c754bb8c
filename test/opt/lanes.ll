; Shadow code is written for one lane, and the stage `widen` repeats it for each direction.
; RUN: %opt_ad -passes='ad<verify;print=linearise>' -disable-output %s | FileCheck %s --check-prefix=ONE
; RUN: %opt_ad -passes='ad<verify;print=widen>' -disable-output %s | FileCheck %s --check-prefix=ALL
; RUN: %opt_ad -passes=ad -S %s | not grep -E '@ad.(bundle|lane|vector)'

define double @cube(ptr %x) {
  %at = getelementptr double, ptr %x, i64 1
  %value = load double, ptr %at
  %square = fmul double %value, %value
  %cube = fmul double %square, %value
  ret double %cube
}

@words = constant [25 x i8] c"reverse width=2 seed dup\00"
declare double @__ad_request(ptr, ptr, ptr, ...)

define void @adjoint(ptr %x, ptr %first, ptr %second) {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @cube, ptr @words, ptr null,
                                                 double 1.0, double 2.0, ptr %x, ptr %first, ptr %second)
  ret void
}

; ONE: [[BOTH:%.+]] = call ptr @ad.bundle(ptr %shadow.0, ptr {{%.+}})
; ONE: getelementptr double, ptr [[BOTH]], i64 1
; ONE-NEXT: %at = getelementptr

; ALL-NOT: @ad.bundle
; ALL: getelementptr double, ptr %shadow.0, i64 1
; ALL-NEXT: getelementptr double, ptr {{%.+}}, i64 1
; ALL-NEXT: %at = getelementptr
; ALL: @ad.scale.v2f64(<2 x double>
