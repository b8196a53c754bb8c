! Each entry point, against closed forms; and arguments of each kind.
! RUN: %fortran_check
module cases
  implicit none
  type rod
    real(8), allocatable :: u(:), flux(:)
    real(8) :: k
  end type
  real(8) :: gain = 3
contains
  subroutine ring(x, y)
    real(8), intent(in) :: x(:)
    real(8), intent(out) :: y(:)
    y = x(:size(y)) * x(2:size(y) + 1)
  end subroutine

  real(8) function cubes(x, n, word, scale)
    integer :: n
    real(8) :: x(n)
    character(*) :: word
    real, value :: scale
    cubes = scale * len(word) * sum(x**3)
  end function

  real(8) function from_zero(x, law)
    real(8), allocatable :: x(:)
    real(8), external :: law
    from_zero = law(x(0)) * gain
  end function

  real(8) function twice(x)
    real(8) :: x
    twice = 2 * x
  end function

  real(8) function cool(own, steps)
    class(rod) :: own
    integer :: steps, step
    own%u = 1
    do step = 1, steps
      own%flux = own%k * own%u**2
      own%u = own%u - 0.01d0 * own%flux
    end do
    cool = own%u(1)
  end function

  subroutine bisect(u, p)
    real(8) :: u, p, bounds(0:1)
    integer :: i
    bounds = [0, 4]
    do i = 1, 60
      u = sum(bounds) / 2
      bounds(merge(0, 1, u**3 < p)) = u
    end do
  end subroutine

  subroutine cubic(r, u, p)
    real(8) :: r(:), u, p
    r = u**3 - p
  end subroutine

  real(8) function root(p)
    use ad
    real(8) :: p
    root = 0
    call ad_solve(bisect, cubic, ad_inout, root, 1, p)
  end function

  real(8) function slope_of_root(p)
    use ad
    real(8) :: p
    slope_of_root = 0
    call ad_autodiff(root, p, slope_of_root)
    slope_of_root = slope_of_root + ad_stop(p)
  end function

  subroutine check(what, got, wanted)
    character(*) :: what
    real(8) :: got(:), wanted(:)
    if (.not. all(abs(got - wanted) < 1d-10)) error stop what
  end subroutine
end module

program main
  use, intrinsic :: iso_c_binding
  use ad
  use cases
  implicit none
  real(8) :: x(4) = [1, 2, 3, 4], y(3), dx(4), jacobian(3, 4), hessian(4, 4), value, both(2), table(2, 4)
  real(8) :: u, by_k, dk
  real(8), allocatable :: shifted(:), shadow(:)
  real(8), pointer :: values(:)
  type(ad_sparse) :: matrix
  type(c_ptr) :: tape
  type(rod) :: own, twin
  integer :: i

  call ad_jacobian(ring, ad_into, jacobian, ad_input, x, 4, ad_output, y, 3)
  call check("jacobian", [jacobian(2, :), y], [0d0, 3d0, 2d0, 0d0, 2d0, 6d0, 12d0])
  call ad_jacobian(ring, ad_into, matrix, ad_input, x, 4, ad_output, y, 3)
  call c_f_pointer(matrix%values, values, [matrix%count])
  call check("sparse", values, [2d0, 1d0, 3d0, 2d0, 4d0, 3d0])
  call ad_sparse_free(matrix)
  call ad_hessian(cubes, ad_into, hessian, ad_with_gradient, dx, ad_primal, value, ad_input, x, 4, 4, "ab", 0.5)
  call check("hessian", [hessian(3, :), dx, value], [0d0, 0d0, 18d0, 0d0, 3 * x**2, 100d0])

  table = 0
  table(1, :) = x
  call ad_autodiff(cubes, ad_seed, 2.0, table(1, :), table(2, :), 4, "a", ad_const, 1.0)
  call check("sections", table(2, :), 6 * x**2)
  call ad_fwddiff(cubes, ad_width, 2, ad_tangent, both, x, x + 0, 0 * x + 1, 4, "a", ad_const, 1.0)
  call check("width", both, [300d0, 90d0])

  allocate(shifted(0:1), shadow(0:1), source=[5d0, 0d0])
  call ad_augment(from_zero, tape, shifted, shadow, ad_procedure(twice))
  call ad_reverse(from_zero, tape, shifted, shadow, ad_procedure(twice))
  call check("halves", shadow, [11d0, 0d0])
  dk = 0
  call ad_autodiff(from_zero, ad_wrt, gain, dk, 1, ad_const, shifted, ad_procedure(twice))
  call check("module", [dk], [10d0])

  u = 1
  by_k = 0
  do i = 1, 3000
    by_k = by_k - 0.01d0 * (u**2 + u * by_k)
    u = u - 0.005d0 * u**2
  end do
  own = rod(x, x, 0.5d0)
  twin = rod(0 * x, 0 * x, 0d0)
  call ad_autodiff(cool, own, twin, 3000)
  dk = 0
  i = int(ad_tape_peak())
  call ad_autodiff(cool, ad_budget, 40000, ad_wrt, own%k, dk, 1, ad_context, own, 3000)
  call check("type", [twin%k, dk], [by_k, by_k])
  if (ad_tape_peak() > 40000 .or. i < 40000) error stop "budget"

  call ad_fwddiff(slope_of_root, ad_tangent, value, 8d0, 1d0)
  call check("solve", [slope_of_root(8d0) - 8, value], [1d0 / 12, -1d0 / 144])
  call inside(3d0)
contains
  subroutine inside(factor)
    real(8) :: factor
    u = 0
    call ad_autodiff(scaled, factor, u)
    call check("internal", [u], [6d0])
    call ad_autodiff(scaled, factor, u, "five.")
    call check("optional text", [u], [36d0])
  end subroutine

  real(8) function scaled(p, name)
    real(8) :: p
    character(*), optional :: name
    scaled = p * x(3) * 2
    if (present(name)) scaled = scaled * len(name)
  end function
end program
