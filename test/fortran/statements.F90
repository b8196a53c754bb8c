! Statements that flang leaves to its runtime: overlapping `forall`, internal procedures as arguments, assumed ranks,
! input, and questions to the system. One function runs under a budget too.
! RUN: %fortran_check
#include "modes.inc"

module cases
  implicit none
  real(8) :: scale
contains
  real(8) function overlaps(x)
    real(8) :: x(:), y(12), a(3, 4)
    integer :: i, picks(12)
    y = x
    a = reshape(x, shape(a))
    picks = [(mod(5 * i, 12) + 1, i = 1, 12)]
    forall (i = 1:3) y(picks(3 * i - 2:3 * i)) = y(i:i + 2)**2
    forall (i = 1:3) y(i:2 * i) = y(i + 1:2 * i + 1)
    forall (i = 1:3)
      where (a(i, :) > 0.6d0) a(i, :) = a(4 - i, :) * y(i)
    end forall
    overlaps = dot_product(picks, y) + any_rank(a) + any_rank(y(2)) + erfc_scaled(x(2)) + erfc_scaled(9 * x(1))
  end function

  ! The left sides free the parts that later right sides had.
  real(8) function overlapping_parts(x)
    type bag
      real(8), allocatable :: u(:)
    end type
    real(8) :: x(:)
    type(bag) :: bags(7)
    integer :: i
    do i = 1, 7
      bags(i)%u = x(i:i + 2)
    end do
    forall (i = 1:3) bags(i:2 * i) = bags(i + 1:2 * i + 1)
    overlapping_parts = sum([(i * product(bags(i)%u), i = 1, 7)])
  end function

  real(8) function any_rank(a)
    real(8) :: a(..)
    select rank (a)
    rank (0)
      any_rank = a
    rank (2)
      any_rank = sum(a(1, :) * a(3, :))
    end select
    any_rank = any_rank**2 * (size(a) + rank(a))
  end function

  real(8) function integral(f, b)
    real(8), external :: f
    real(8) :: b
    integral = b * (f(0.2d0 * b) + f(0.8d0 * b))
  end function

  real(8) function hosted(x)
    real(8) :: x(:), u(12)
    character(8) :: name = "heat"
    integer :: step
    u = x
    do step = 1, 40
      u = u + 0.002d0 * (integral(rate, u(2)) + u(maxloc(u, 1)) * len(trim(name)))
    end do
    hosted = sum(u**2)
  contains
    real(8) function rate(t)
      real(8) :: t
      rate = sin(t * u(5))
    end function
  end function

  recursive subroutine repeat_visit(visit, times)
    external :: visit
    integer :: times
    call visit(times, "abc")
    if (times > 1) call repeat_visit(visit, times - 1)
  end subroutine

  ! The address of `add` lasts, and the length of its text follows the host's variables.
  real(8) function visited(x)
    real(8) :: x(:)
    visited = 0
    call repeat_visit(add, 3)
  contains
    subroutine add(i, name)
      integer :: i
      character(*) :: name
      visited = visited + x(i)**len(name)
    end subroutine
  end function

  ! The input leaves out y(2) and z.
  real(8) function inputs(x)
    real(8) :: x(:), y(3), z, fixed
    complex(8) :: c
    type pair
      integer :: count
      real(8) :: weight
    end type
    type(pair) :: p
    character(40) :: text
    integer :: seed(64), length, clock(8), power
    namelist /settings/ fixed, power
    scale = x(8)
    call random_seed(size=length)
    call random_seed(get=seed(:length))
    call date_and_time(values=clock)
    call get_environment_variable("AD_NO_SUCH_NAME", text, status=length)
    y = x(:3)
    z = x(4)
    c = x(5)
    p = pair(1, x(6))
    inputs = p%weight * real(c) * y(1)
    text = "3,,4 (1,2) 2 0.5 /"
    read (text, *) y, c, p, z
    text = "&settings fixed=1.5, power=2 /"
    read (text, settings)
    inputs = inputs + sum(y * x(7:9))**power * z * abs(c) * p%weight * fixed * scale * length
  end function
end module

program main
  use ad
  use cases
  use modes
  real(8) :: within(n) = 0
  CHECK_MODES(overlaps)
  CHECK_MODES(overlapping_parts)
  CHECK_MODES(visited)
  CHECK_MODES(inputs)
  CHECK_MODES(hosted)
  call ad_autodiff(hosted, ad_budget, 16000, x, within)
  if (maxval(abs(within - dx)) > 1d-12) error stop "budget"
end program
