! Derived types: deep copies, defaults, extensions, defined assignments, final procedures, lists and a module's workspace.
! RUN: %fortran_check
#include "modes.inc"

module cases
  implicit none
  integer :: finals = 0
  real(8), allocatable :: work(:)

  type field
    real(8), allocatable :: u(:)
    real(8) :: rate = 0.5d0
  contains
    procedure :: step
  end type

  type, extends(field) :: damped
    real(8), allocatable :: loss(:)
  contains
    procedure :: step => damped_step
  end type

  type patch
    type(field) :: halves(2)
    character(:), allocatable :: name
  contains
    final :: count_final
  end type

  type link
    real(8) :: weight
    type(link), allocatable :: next
  end type

  type squared
    real(8), allocatable :: u(:)
  contains
    procedure :: assign_squares
    generic :: assignment(=) => assign_squares
    final :: count_array
  end type

  type holder
    real(8) :: before
    type(squared) :: fixed
    type(squared), allocatable :: more(:)
    real(8) :: after
  end type
contains
  elemental subroutine assign_squares(to, from)
    class(squared), intent(inout) :: to
    type(squared), intent(in) :: from
    if (allocated(from%u)) to%u = from%u**2
  end subroutine

  subroutine count_array(all)
    type(squared) :: all(:)
    finals = finals + 100 * size(all)
  end subroutine

  real(8) function defined(x, bonus)
    real(8) :: x(:)
    real(8), optional :: bonus
    type(holder) :: a, b
    allocate(a%more(2))
    a%before = x(1)
    a%fixed%u = x(2:5)
    a%more(2)%u = x(6:9)
    a%after = x(10)
    b = a
    finals = 0
    deallocate(a%more)
    defined = b%before * sum(b%fixed%u * b%more(2)%u) * b%after * finals / 200
    if (present(bonus)) defined = defined + bonus
  end function

  subroutine step(self)
    class(field) :: self
    work = sin(self%u)
    self%u = self%u + self%rate * work
  end subroutine

  subroutine damped_step(self)
    class(damped) :: self
    call self%field%step()
    self%u = self%u * self%loss
  end subroutine

  impure elemental subroutine count_final(self)
    type(patch), intent(inout) :: self
    finals = finals + 1 + 0 * size(self%halves)
  end subroutine

  real(8) function copies(x)
    real(8) :: x(:)
    type(patch), allocatable :: now, before(:)
    integer :: t
    allocate(now, before(3))
    now%halves(1)%u = x(:6)
    now%halves(2) = field(x(7:), x(3))
    now%name = "now"
    do t = 1, 3
      before(t) = now
      call now%halves(1)%step()
      call now%halves(2)%step()
    end do
    copies = sum(now%halves(1)%u * before(2)%halves(2)%u) * len(before(3)%name)
  end function

  real(8) function extensions(x)
    real(8) :: x(:)
    class(field), allocatable :: one, other
    allocate(one, source=damped(x(:6), x(2), x(7:)))
    other = one
    call other%step()
    call move_alloc(other, one)
    call one%step()
    extensions = sum(one%u**2)
    select type (one)
    type is (damped)
      extensions = extensions * one%loss(2)
    end select
  end function

  real(8) function list(x)
    real(8) :: x(:)
    type(link), allocatable, target :: head, fresh
    type(link), pointer :: at
    integer :: i
    do i = 1, 5
      allocate(fresh)
      fresh%weight = x(i)**2
      call move_alloc(head, fresh%next)
      call move_alloc(fresh, head)
    end do
    fresh = head
    list = 1
    at => fresh
    do while (allocated(at%next))
      list = list * at%weight + 1
      at => at%next
    end do
  end function
end module

program main
  use ad
  use cases
  use modes
  integer :: plain
  slope = copies(x)
  plain = finals
  call ad_autodiff(copies, x, dx)
  if (finals /= 2 * plain) error stop "final procedures"
  CHECK_MODES(copies)
  CHECK_MODES(extensions)
  CHECK_MODES(list)
  CHECK_MODES(defined)
end program
