; Each malformed request is an error that says what is wrong with it.
; opt stops at the first error, so each run keeps one function.
; DEFINE: %{refuse} = not %opt_ad -passes=internalize,globaldce,ad -disable-output %s -internalize-public-api-list

declare double @__ad_request(ptr, ptr, ptr, ...)
declare double @declared(double)

define double @f(double %x) {
  ret double %x
}

define i32 @integer(i32 %i) {
  ret i32 %i
}

define void @takes_vector(<2 x double> %x) {
  ret void
}

; RUN: %{refuse}=no_mode 2>&1 | grep 'malformed request: its first word is not a mode'
@no_mode.words = constant [13 x i8] c"sideways out\00"
define void @no_mode() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @no_mode.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=wrong_result 2>&1 | grep 'malformed request: its result does not fit its mode'
@wrong_result.words = constant [12 x i8] c"augment out\00"
define void @wrong_result() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @wrong_result.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=few_operands 2>&1 | grep 'malformed request: it has too few operands'
@few_operands.words = constant [12 x i8] c"forward dup\00"
define void @few_operands() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @few_operands.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=many_operands 2>&1 | grep 'malformed request: it has too many operands'
@many_operands.words = constant [12 x i8] c"reverse out\00"
define void @many_operands() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @many_operands.words, ptr null, double 1.0, double 1.0)
  ret void
}

; RUN: %{refuse}=operand_type 2>&1 | grep 'malformed request: an operand has the wrong type'
@operand_type.words = constant [12 x i8] c"reverse out\00"
define void @operand_type() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @operand_type.words, ptr null, ptr null)
  ret void
}

; RUN: %{refuse}=few_groups 2>&1 | grep 'malformed request: it has fewer groups than'
@few_groups.words = constant [8 x i8] c"reverse\00"
define void @few_groups() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @few_groups.words, ptr null)
  ret void
}

; RUN: %{refuse}=many_groups 2>&1 | grep 'malformed request: it has an unknown word, or more groups than'
@many_groups.words = constant [16 x i8] c"reverse out out\00"
define void @many_groups() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @many_groups.words, ptr null, double 1.0, double 1.0)
  ret void
}

; RUN: %{refuse}=unknown_word 2>&1 | grep 'malformed request: it has an unknown word'
@unknown_word.words = constant [14 x i8] c"reverse outer\00"
define void @unknown_word() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @unknown_word.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=suffix 2>&1 | grep 'malformed request: a word has an unknown suffix'
@suffix.words = constant [13 x i8] c"reverse out?\00"
define void @suffix() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @suffix.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=forward_out 2>&1 | grep 'malformed request: `out` does not fit here'
@forward_out.words = constant [12 x i8] c"forward out\00"
define void @forward_out() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @forward_out.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=wide 2>&1 | grep 'malformed request: its width is not from 1 to 1024'
@wide.words = constant [25 x i8] c"forward width=1025 const\00"
define void @wide() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @wide.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=late_width 2>&1 | grep 'malformed request: its width comes too late'
@late_width.words = constant [27 x i8] c"reverse seed width=2 const\00"
define void @late_width() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @late_width.words, ptr null, double 1.0, double 1.0)
  ret void
}

; RUN: %{refuse}=integer_shadow 2>&1 | grep 'malformed request: an integer has no shadow'
@integer_shadow.words = constant [12 x i8] c"forward dup\00"
define void @integer_shadow() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @integer, ptr @integer_shadow.words, ptr null, i32 1, i32 1)
  ret void
}

; RUN: %{refuse}=integer_seed 2>&1 | grep 'malformed request: a seed needs a floating result'
@integer_seed.words = constant [19 x i8] c"reverse seed const\00"
define void @integer_seed() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @integer, ptr @integer_seed.words, ptr null, double 1.0, i32 1)
  ret void
}

; RUN: %{refuse}=missing_shape 2>&1 | grep 'malformed request: it names a shape that is not in its table'
@missing_shape.words = constant [14 x i8] c"reverse out:1\00"
@missing_shape.shapes = constant [4 x i8] c"f64\00"
define void @missing_shape() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @missing_shape.words, ptr @missing_shape.shapes, double 1.0)
  ret void
}

; RUN: %{refuse}=bad_shape 2>&1 | grep 'malformed request: its shapes cannot be read'
@bad_shape.words = constant [12 x i8] c"reverse out\00"
@bad_shape.shapes = constant [6 x i8] c"{8 0:\00"
define void @bad_shape() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr @bad_shape.words, ptr @bad_shape.shapes, double 1.0)
  ret void
}

; RUN: %{refuse}=no_body 2>&1 | grep 'malformed request: its function has no body'
@no_body.words = constant [12 x i8] c"reverse out\00"
define void @no_body() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @declared, ptr @no_body.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=vector 2>&1 | grep 'malformed request: a parameter is not a scalar'
@vector.words = constant [14 x i8] c"reverse const\00"
define void @vector() {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @takes_vector, ptr @vector.words, ptr null, double 1.0)
  ret void
}

; RUN: %{refuse}=run_time_words 2>&1 | grep 'malformed request: its words and shapes are not constant strings'
define void @run_time_words(ptr %unknown) {
  call double (ptr, ptr, ptr, ...) @__ad_request(ptr @f, ptr %unknown, ptr null, double 1.0)
  ret void
}
