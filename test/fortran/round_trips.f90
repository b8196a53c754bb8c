! A number that comes back from a file has lost its derivative. Another file on the same unit is harmless.
! RUN: rm -rf %t && mkdir %t && cd %t && %flang_ad %s -o program
! RUN: not --crash ./program 2>&1 | FileCheck %s
real(8) function f(x, name)
  real(8) :: x(2), y(2)
  character :: name
  open (10, file="a", form="unformatted")
  write (10) x**2
  close (10)
  open (10, file=name, form="unformatted")
  ! CHECK: 3.0 4.0
  ! CHECK: round_trips.f90:[[@LINE+1]]:{{.*}} error: an active number comes back from text or from a file
  read (10) y
  close (10)
  f = sum(x * y)
end function

program main
  use ad
  real(8), external :: f
  real(8) :: x(2) = 1, dx(2) = 0
  open (10, file="b", form="unformatted")
  write (10) 3d0, 4d0
  close (10)
  call ad_autodiff(f, x, dx, "b")
  write (0, "(2f4.1)") dx
  call ad_autodiff(f, x, dx, "a")
end program
