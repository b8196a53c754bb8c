! Checks `real(8) function f(x)` in both modes against finite differences.
#define CHECK_MODES(f) \
  call start; \
  call ad_autodiff(f, x, dx); \
  call ad_fwddiff(f, ad_tangent, slope, x, v); \
  call judge(#f, ad_check_gradient(f, x, dx))

module modes
  implicit none
  integer, parameter :: n = 12
  real(8) :: x(n), dx(n), v(n), slope
contains
  subroutine start
    integer :: i
    x = [(0.25d0 + mod(0.618034d0 * i, 1d0), i = 1, n)]
    x(1) = 2
    v = [(1d0 / i, i = 1, n)]
    dx = 0
  end subroutine

  subroutine judge(what, agrees)
    character(*) :: what
    logical :: agrees
    if (.not. agrees .or. all(dx == 0)) error stop what // " in reverse mode"
    if (.not. abs(slope - dot_product(dx, v)) <= 1d-11 * max(1d0, abs(slope))) error stop what
  end subroutine
end module
