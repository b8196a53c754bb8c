! Automatic differentiation of Fortran. Compile with `flang -fpass-plugin=libad.so`.
!
! The module has no code: the plugin checks each entry call and replaces it. docs/fortran.md has the rules.
module ad
  use, intrinsic :: iso_c_binding, only: c_bool, c_double, c_float, c_int, c_int64_t, c_intptr_t, &
                                         c_null_ptr, c_ptr, c_size_t
  implicit none
  private :: c_bool, c_double, c_float, c_int, c_int64_t, c_intptr_t, c_null_ptr, c_ptr, c_size_t

  ! Markers have a meaning only as arguments of an entry call, where they mean what they do in <ad.h>.
  integer(c_int), bind(c, name="__ad_marker_const"), protected :: ad_const
  integer(c_int), bind(c, name="__ad_marker_dup"), protected :: ad_dup
  integer(c_int), bind(c, name="__ad_marker_dupnoneed"), protected :: ad_dupnoneed
  integer(c_int), bind(c, name="__ad_marker_dupv"), protected :: ad_dupv
  integer(c_int), bind(c, name="__ad_marker_scratch"), protected :: ad_scratch
  integer(c_int), bind(c, name="__ad_marker_context"), protected :: ad_context
  integer(c_int), bind(c, name="__ad_marker_input"), protected :: ad_input
  integer(c_int), bind(c, name="__ad_marker_output"), protected :: ad_output
  integer(c_int), bind(c, name="__ad_marker_inout"), protected :: ad_inout
  integer(c_int), bind(c, name="__ad_marker_primal"), protected :: ad_primal
  integer(c_int), bind(c, name="__ad_marker_seed"), protected :: ad_seed
  integer(c_int), bind(c, name="__ad_marker_width"), protected :: ad_width
  integer(c_int), bind(c, name="__ad_marker_tangent"), protected :: ad_tangent
  integer(c_int), bind(c, name="__ad_marker_runtime_activity"), protected :: ad_runtime_activity
  integer(c_int), bind(c, name="__ad_marker_unchanged"), protected :: ad_unchanged
  integer(c_int), bind(c, name="__ad_marker_keep"), protected :: ad_keep
  integer(c_int), bind(c, name="__ad_marker_wrt"), protected :: ad_wrt
  integer(c_int), bind(c, name="__ad_marker_budget"), protected :: ad_budget
  integer(c_int), bind(c, name="__ad_marker_into"), protected :: ad_into
  integer(c_int), bind(c, name="__ad_marker_batch"), protected :: ad_batch
  integer(c_int), bind(c, name="__ad_marker_forward"), protected :: ad_forward
  integer(c_int), bind(c, name="__ad_marker_backward"), protected :: ad_backward
  integer(c_int), bind(c, name="__ad_marker_strides"), protected :: ad_strides
  integer(c_int), bind(c, name="__ad_marker_along"), protected :: ad_along
  integer(c_int), bind(c, name="__ad_marker_with_gradient"), protected :: ad_with_gradient

  ! A sparse matrix, for ad_into. Its indices count from 0; `c_f_pointer` makes arrays of the three pointers.
  type, bind(c) :: ad_sparse
    logical(c_bool) :: by_columns = .false., lower = .false., frozen = .false.
    integer(c_int64_t) :: rows = 0, columns = 0, count = 0
    type(c_ptr) :: starts = c_null_ptr, indices = c_null_ptr, values = c_null_ptr
    integer(c_int) :: directions = 0
    logical(c_bool) :: grew = .false.
    type(c_ptr), private :: state = c_null_ptr
  end type

  abstract interface
    subroutine entry_call(fn, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, &
        a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, &
        a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48)
      external :: fn
      logical(1), dimension(..), optional :: a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, &
          a13, a14, a15, a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, &
          a30, a31, a32, a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, &
          a47, a48
      !dir$ ignore_tkr (tk) a1, (tk) a2, (tk) a3, (tk) a4, (tk) a5, (tk) a6, (tk) a7, (tk) a8
      !dir$ ignore_tkr (tk) a9, (tk) a10, (tk) a11, (tk) a12, (tk) a13, (tk) a14, (tk) a15, (tk) a16
      !dir$ ignore_tkr (tk) a17, (tk) a18, (tk) a19, (tk) a20, (tk) a21, (tk) a22, (tk) a23, (tk) a24
      !dir$ ignore_tkr (tk) a25, (tk) a26, (tk) a27, (tk) a28, (tk) a29, (tk) a30, (tk) a31, (tk) a32
      !dir$ ignore_tkr (tk) a33, (tk) a34, (tk) a35, (tk) a36, (tk) a37, (tk) a38, (tk) a39, (tk) a40
      !dir$ ignore_tkr (tk) a41, (tk) a42, (tk) a43, (tk) a44, (tk) a45, (tk) a46, (tk) a47, (tk) a48
    end subroutine
  end interface
  private :: entry_call

  ! ad_augment and ad_reverse take the tape, a `type(c_ptr)`, after fn.
  procedure(entry_call) :: ad_autodiff, ad_fwddiff, ad_augment, ad_reverse
  procedure(entry_call) :: ad_jacobian, ad_gradient, ad_hessian, ad_hessian_vector

  interface
    subroutine ad_solve(solver, residual, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, &
        a13, a14, a15, a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, &
        a30, a31, a32, a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, &
        a47, a48)
      external :: solver, residual
      logical(1), dimension(..), optional :: a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, &
          a13, a14, a15, a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, &
          a30, a31, a32, a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, &
          a47, a48
      !dir$ ignore_tkr (tk) a1, (tk) a2, (tk) a3, (tk) a4, (tk) a5, (tk) a6, (tk) a7, (tk) a8
      !dir$ ignore_tkr (tk) a9, (tk) a10, (tk) a11, (tk) a12, (tk) a13, (tk) a14, (tk) a15, (tk) a16
      !dir$ ignore_tkr (tk) a17, (tk) a18, (tk) a19, (tk) a20, (tk) a21, (tk) a22, (tk) a23, (tk) a24
      !dir$ ignore_tkr (tk) a25, (tk) a26, (tk) a27, (tk) a28, (tk) a29, (tk) a30, (tk) a31, (tk) a32
      !dir$ ignore_tkr (tk) a33, (tk) a34, (tk) a35, (tk) a36, (tk) a37, (tk) a38, (tk) a39, (tk) a40
      !dir$ ignore_tkr (tk) a41, (tk) a42, (tk) a43, (tk) a44, (tk) a45, (tk) a46, (tk) a47, (tk) a48
    end subroutine

    ! Makes a procedure an argument of an entry call.
    integer(c_intptr_t) function ad_procedure(callback)
      import :: c_intptr_t
      external :: callback
    end function

    ! Whether dx agrees with finite differences of the real function value(x). If not, it prints why.
    logical function ad_check_gradient(value, x, dx, tolerance)
      import :: c_double
      external :: value
      logical(1), dimension(..) :: x, dx
      !dir$ ignore_tkr (tk) x, (tk) dx
      real(c_double), optional :: tolerance
    end function

    subroutine ad_sparse_free(matrix) bind(c)
      import :: ad_sparse
      type(ad_sparse) :: matrix
    end subroutine

    ! Releases a tape without a second half.
    subroutine ad_discard(tape) bind(c, name="__ad_discard")
      import :: c_ptr
      type(c_ptr), value :: tape
    end subroutine

    integer(c_size_t) function ad_tape_peak() bind(c)
      import :: c_size_t
    end function
  end interface

  ! Gives x, and lets no derivative pass.
  interface ad_stop
    pure real(c_float) function ad_stop_float(x) bind(c, name="__ad_stoppedf")
      import :: c_float
      real(c_float), value :: x
    end function

    pure real(c_double) function ad_stop_double(x) bind(c, name="__ad_stopped")
      import :: c_double
      real(c_double), value :: x
    end function
  end interface
  private :: ad_stop_float, ad_stop_double
end module
