! A wrong call, and what cannot be differentiated, are errors at their lines, also without -g.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: not %flang_ad -cpp -c %s 2>&1 | FileCheck %s
! RUN: not %flang_ad -cpp -DLATER -c %s 2>&1 | FileCheck %s --check-prefix=LATER
! RUN: ls | FileCheck %s --check-prefix=LEFT
! LEFT-NOT: errors
module cases
contains
  real(8) function f(x, n)
    real(8) :: x(n)
    real(8), external :: unknown
    ! LATER-DAG: errors.f90:[[@LINE+1]]:{{.*}} error: an active value goes into 'unknown_'
    f = unknown(x(1))
  end function

  real(8) function listed(x)
    real(8) :: x, y
    namelist /group/ y
    y = x * x
    ! LATER-DAG: errors.f90:[[@LINE+1]]:{{.*}} error: an active value goes into '_FortranAioInputNamelist'
    read (*, nml=group)
    listed = x * y
  end function

  real(8) function g(x)
    real(8) :: x(:)
    g = x(1)
  end function

  real(8) function printed(x)
    real(8) :: x
    character(40) :: text
    write (text, *) x
    ! LATER-DAG: errors.f90:[[@LINE+1]]:{{.*}} error: an active number comes back from text
    read (text, *) printed
  end function

  complex(8) function wave(x)
    real(8) :: x
    wave = x
  end function
end module

subroutine calls(x, dx, single, grid)
  use ad
  use cases
  real(8) :: x(3), dx(3), grid(3, 3)
  real :: single(3)
#ifndef LATER
  ! CHECK: errors.f90:[[@LINE+1]]:{{.*}} error: a shadow has another type than its variable
  call ad_autodiff(f, x, single, 3)
  ! CHECK: errors.f90:[[@LINE+1]]:{{.*}} error: 'ad_dup' lacks a shadow after its variable
  call ad_autodiff(g, ad_dup, x)
  ! CHECK: errors.f90:[[@LINE+1]]:{{.*}} error: argument 2 cannot be under 'ad_dup'
  call ad_fwddiff(f, x, dx, ad_dup, 3, 3)
  ! CHECK: errors.f90:[[@LINE+1]]:{{.*}} error: 'ad_budget' is no option of this call
  call ad_fwddiff(g, ad_budget, 100, x, dx)
  ! CHECK: errors.f90:[[@LINE+1]]:{{.*}} error: this call lacks 'ad_into'
  call ad_gradient(g, ad_input, x, 3)
  ! CHECK: errors.f90:[[@LINE+1]]:{{.*}} error: the function's result is neither real nor an integer
  call ad_autodiff(wave, x(1), dx(1))
#else
  call ad_autodiff(printed, x(1), dx(1))
  ! LATER-DAG: errors.f90:[[@LINE+1]]:{{.*}} error: the procedure takes 2 arguments, and is given 1
  call ad_autodiff(f, x, dx)
  ! LATER-DAG: errors.f90:[[@LINE+1]]:{{.*}} error: argument 1 has another type
  call ad_fwddiff(f, single, single, 3)
  ! LATER-DAG: errors.f90:[[@LINE+1]]:{{.*}} error: argument 1 has another rank
  call ad_fwddiff(g, grid, grid)
  call ad_autodiff(f, x, dx, 3)
  call ad_autodiff(listed, x(1), dx(1))
#endif
end subroutine
