! A number that comes back from a file has lost its derivative. Another file on the same unit is harmless.
! RUN: rm -rf %t && mkdir %t && cd %t && %flang_ad %s -o program
! RUN: not --crash ./program 2>&1 | FileCheck %s
! RUN: not --crash ./program line 2>&1 | FileCheck %s --check-prefix=LINE
! RUN: not --crash ./program line record 2>&1 | FileCheck %s --check-prefix=RECORD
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

! Its statements open the file.
real(8) function by_line(x)
  real(8) :: x
  character(40) :: line, again
  write (line, *) x
  line = trim(adjustl(line))
  write (11, "(a)") line
  close (11)
  ! LINE: round_trips.f90:[[@LINE+1]]:{{.*}} error: an active number comes back from text or from a file
  read (11, "(a)") again
  read (again, *) by_line
end function

real(8) function by_record(x)
  type record
    character(8) :: name
    real(8) :: numbers(20)
  end type
  real(8) :: x
  type(record) :: old, new
  old = record("heat", x)
  write (12) old
  rewind (12)
  ! RECORD: round_trips.f90:[[@LINE+1]]:{{.*}} error: an active number comes back from text or from a file
  read (12) new
  by_record = new%numbers(2)
end function

program main
  use ad
  real(8), external :: f, by_line, by_record
  real(8) :: x(2) = 1, dx(2) = 0
  if (command_argument_count() == 1) call ad_autodiff(by_line, x(1), dx(1))
  if (command_argument_count() == 2) call ad_autodiff(by_record, x(1), dx(1))
  open (10, file="b", form="unformatted")
  write (10) 3d0, 4d0
  close (10)
  call ad_autodiff(f, x, dx, "b")
  write (0, "(2f4.1)") dx
  call ad_autodiff(f, x, dx, "a")
end program
