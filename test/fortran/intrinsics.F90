! Array syntax and the intrinsics, of any rank, and a branch on equality.
! RUN: %fortran_check
#include "modes.inc"

module cases
  implicit none
contains
  real(8) function reductions(x)
    real(8) :: x(:), a(2, 3, 2)
    a = reshape(x, shape(a))
    reductions = sum(a**2, mask=a > 0.5d0) + product(a(1, :, :)) + maxval(a) - minval(a(:, 2:, 1)) &
                 + norm2(a) + sum(sum(a, 2)**2) + sum(product(a, 1, a < 1.5d0)) + sum(maxval(a, 3)**2) &
                 + sum(norm2(a, 2)) + dot_product(x(1:6), x(12:2:-2)) + x(maxloc(x(2:), 1)) * count(a > 1)
    if (x(1) == 2) then
      reductions = reductions + x(1) * x(1) * x(2)
    else
      reductions = reductions + x(2) * x(1)**2
    end if
  end function

  real(8) function rearranged(x)
    real(8) :: x(:), a(3, 4)
    real(8), allocatable :: b(:, :)
    integer :: i
    a = reshape(x(:9), [3, 4], pad=x(11:), order=[2, 1])
    b = matmul(transpose(a), cshift(a, [1, -2, 0], 2)) + spread(matmul(x(:3), a), 1, 4)
    b = eoshift(b, 1, x(5), 2) * matmul(b, transpose(b))
    rearranged = sum(b * a(2, 3)) + sum(pack(x, x > 0.7d0)**3) + sum(cshift(x, -3) * eoshift(x, 2)) &
                 + sum(unpack(x, a > 0.8d0, a)**2) + sum([(x(i)**i, i = 1, count(x > 1)), x(:2)]**2) &
                 + sum(transfer(x(2:5), x)**2)
  end function

  subroutine square(u, k)
    integer :: k
    real(8) :: u(k)
    u = u * u(1)
  end subroutine

  real(8) function sections(x)
    real(8) :: x(:)
    real(8), allocatable :: w(:), kept(:)
    real(8), allocatable, target :: flat(:)
    real(8), pointer :: grid(:, :), own(:)
    character(:), allocatable :: name
    w = x
    call square(w(2::3), 4)
    w = w(3:)
    where (w > 1) w = sqrt(w)
    call move_alloc(w, kept)
    allocate(flat, source=x * kept(1))
    grid(0:2, 1:4) => flat
    allocate(own(4))
    own = grid(1, :)
    name = trim("a name  ") // "!"
    sections = sum(kept**2) + product(own) * len(name) + modulo(x(3), 0.3d0) * x(4)**size(kept)
    deallocate(own)
  end function

  real(8) function waves(x)
    real(8) :: x(:)
    complex(8) :: z(2, 3)
    real :: draws(2)
    character(40) :: text
    real(8) :: heard(2)
    z = reshape(cmplx(x(:6), x(7:), 8), [2, 3])
    heard = x(:2)
    write (text, *) 0.5d0, 3
    read (text, *) heard
    call random_number(draws)
    waves = abs(sum(matmul(z, transpose(z))) + product(z) + dot_product(z(1, :), z(2, :))**size(z, 1)) &
            + sum(heard * x(3:4)) + floor(draws(1))
  end function
end module

program main
  use ad
  use cases
  use modes
  CHECK_MODES(reductions)
  CHECK_MODES(rearranged)
  CHECK_MODES(sections)
  CHECK_MODES(waves)
end program
