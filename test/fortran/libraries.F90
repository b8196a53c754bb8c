! OpenMP and BLAS.
! REQUIRES: openmp
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: %flang_ad -O2 -fopenmp -I %S/Inputs %s -lopenblas -o threads && env OMP_NUM_THREADS=3 ./threads
#include "modes.inc"

module cases
  implicit none
contains
  real(8) function threads(x)
    real(8) :: x(:), total, own
    real(8), allocatable :: w(:)
    integer :: i
    allocate(w(size(x)))
    total = 0
    !$omp parallel private(own)
    !$omp do
    do i = 1, size(x)
      own = sin(x(i) * x(1))
      w(i) = own * own
    end do
    !$omp do reduction(+:total) schedule(dynamic)
    do i = 2, size(x)
      total = total + w(i) * w(i - 1)
    end do
    !$omp end parallel
    threads = total
  end function

  real(8) function products(x)
    real(8) :: x(12), c(3, 3)
    real(8), external :: ddot
    call dgemm("N", "T", 3, 3, 4, 2d0, x, 3, x, 3, 0d0, c, 3)
    products = ddot(9, c, 1, c, 1)
  end function
end module

program main
  use ad
  use cases
  use modes
  CHECK_MODES(threads)
  CHECK_MODES(products)
end program
