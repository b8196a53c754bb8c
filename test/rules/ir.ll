; The form of partials, operators and expansions.
;
; COVERS: freeze llvm.frexp llvm.modf llvm.sincos llvm.sincospi
; RUN: %build_show
; RUN: %t.show partials < %s | FileCheck %s --check-prefix=PARTIAL
; RUN: %t.show lower < %s | FileCheck %s --check-prefix=LOWER --implicit-check-not=@ad. \
; RUN:   --implicit-check-not=@__ad_
; RUN: %t.show expand < %s | FileCheck %s --check-prefix=EXPAND
; RUN: %t.show hide < %s | opt -passes=gvn,instcombine | %t.show lower \
; RUN:   | FileCheck %s --check-prefix=HIDE

; PARTIAL-LABEL: @constant_partials(
; PARTIAL: @partial(i64 0, double 2.500000e-01)
; PARTIAL: @partial(i64 0, double 8.000000e+00)
; PARTIAL: @partial(i64 0, double 1.000000e+00)
; PARTIAL: @partial(i64 0, double 1.000000e+00)
define void @constant_partials(double %x) {
  %quarter = fdiv double %x, 4.0
  %eightfold = call double @llvm.ldexp.f64.i32(double %x, i32 3)
  %same = call double @pow(double %x, double 1.0)
  %frozen = freeze double %x
  ret void
}

; PARTIAL-LABEL: @constant_exponents(
; PARTIAL-NEXT: %square =
; PARTIAL-NEXT: fmul double 2.000000e+00, %x
; PARTIAL-NEXT: @partial(i64 0
; PARTIAL: %root =
; PARTIAL-NEXT: fdiv double 5.000000e-01, %root
; PARTIAL-NEXT: @partial(i64 0
define void @constant_exponents(double %x) {
  %square = call double @pow(double %x, double 2.0)
  %root = call double @pow(double %x, double 0.5)
  ret void
}

; Partials use intrinsics, and take no flags from the operation.
; PARTIAL-LABEL: @intrinsic_without_flags(
; PARTIAL: = call float @llvm.cos.f32(float %x)
define void @intrinsic_without_flags(float %x) {
  %r = call fast float @sinf(float %x)
  ret void
}

; PARTIAL-LABEL: @other_widths(
; PARTIAL: call float @hypotf(
; PARTIAL: call fp128 @__ad_tanh_slope{{f128|l}}(
define void @other_widths(half %h, fp128 %q) {
  %angle = call half @llvm.atan2.f16(half %h, half %h)
  %t = call fp128 @llvm.tanh.f128(fp128 %q)
  ret void
}

; Only the last call is the library's.
; PARTIAL-LABEL: @namesakes(
; PARTIAL-NOT: @partial
; PARTIAL: %copy =
; PARTIAL-NEXT: @partial(i64 0, double %copy)
define void @namesakes(double %x, float %f) {
  %two_parameters = call double @gamma(double %x, double %x)
  %wrong_width = call float @erf(float %f)
  %only_an_intrinsic = call double @minimum(double %x, double %x)
  %own_body = call double @tan(double %x)
  %copy = call double @exp(double %x)
  ret void
}

; LOWER-LABEL: @scales(
; LOWER-NEXT: %[[ZERO:.*]] = fcmp oeq double %d, 0.0
; LOWER-NEXT: %[[FACTOR:.*]] = select i1 %[[ZERO]], double 0.000000e+00, double %x
; LOWER-NEXT: fmul contract double %d, %[[FACTOR]]
; LOWER-NEXT: %count =
; LOWER-NEXT: fmul contract double %d, %count
; LOWER-NEXT: %sign =
; LOWER-NEXT: fmul contract double %d, %sign
; LOWER-NEXT: %may_overflow =
; LOWER-NEXT: fcmp oeq half
; LOWER: fmul contract <2 x float> %v, splat
define void @scales(double %d, double %x, i32 %n, i1 %c, half %h, <2 x float> %v) {
  %guarded = call double @ad.scale.f64(double %d, double %x)
  %count = sitofp i32 %n to double
  %by_count = call double @ad.scale.f64(double %d, double %count)
  %sign = select i1 %c, double 1.0, double -1.0
  %by_sign = call double @ad.scale.f64(double %d, double %sign)
  %may_overflow = sitofp i32 %n to half
  %by_half = call half @ad.scale.f16(half %h, half %may_overflow)
  %by_constant = call <2 x float> @ad.scale.v2f32(<2 x float> %v, <2 x float> splat (float 3.0))
  ret void
}

; LOWER-LABEL: @barriers(
; LOWER-NEXT: ret float %x
define float @barriers(float %x, float %like) {
  %stopped = call float @__ad_stoppedf(float %x)
  %r = call float @__ad_with_valuef(float %stopped, float %like)
  ret float %r
}

; HIDE-LABEL: @equal_branch(
; HIDE: fcmp oeq double %x, 2.0
; HIDE: fmul double %x, %x
define double @equal_branch(double %x) {
  %differs = fcmp une double %x, 2.0
  br i1 %differs, label %other, label %two
two:
  %square = fmul double %x, %x
  ret double %square
other:
  ret double 0.0
}

; EXPAND-LABEL: @pairs(
; EXPAND-NOT: call {
; EXPAND: @llvm.ldexp.f64.i32(double %x
; EXPAND: @ad.with_value.f64(
; EXPAND: @llvm.sin.f64(double %x)
; EXPAND: @llvm.cos.f64(double %x)
; EXPAND: @sinpi(double %x)
; EXPAND: @cospi(double %x)
; EXPAND-NEXT: insertvalue
; EXPAND-NEXT: ret void
define void @pairs(double %x) {
  %a = call {double, i32} @llvm.frexp.f64.i32(double %x)
  %b = call {double, double} @llvm.modf.f64(double %x)
  %c = call {double, double} @llvm.sincos.f64(double %x)
  %d = call {double, double} @llvm.sincospi.f64(double %x)
  ret void
}

define double @tan(double %x) {
  ret double %x
}

define available_externally double @exp(double %x) {
  ret double %x
}

declare double @pow(double, double)
declare float @sinf(float)
declare double @gamma(double, double)
declare float @erf(float)
declare double @minimum(double, double)
declare double @ad.scale.f64(double, double)
declare half @ad.scale.f16(half, half)
declare <2 x float> @ad.scale.v2f32(<2 x float>, <2 x float>)
declare float @__ad_stoppedf(float)
declare float @__ad_with_valuef(float, float)
