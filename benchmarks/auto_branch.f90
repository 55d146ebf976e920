! `id` for AUTO-07p, with an analytic Jacobian.
!
! The classes fall into groups of given sizes, and the unknowns are the logits of each group
! against the last. Sizes (1, 1, 1, 1) give the whole space; (3, 1) give the S3 subspace.
! PAR(1) is beta, and PAR(2) reports I(X;T) in bits.

module problem
  implicit none
  integer :: rows, objects, groups
  double precision :: first_beta
  double precision, allocatable :: sizes(:), joint(:, :), first_logits(:)
  double precision, allocatable :: weights(:), marginal(:), conditional(:, :)
contains
  subroutine load()
    if (allocated(joint)) return
    open (20, file='problem.txt', status='old')
    read (20, *) rows, objects, groups, first_beta
    allocate (sizes(groups), joint(rows, objects), first_logits(objects*(groups - 1)))
    read (20, *) sizes, joint, first_logits
    close (20)
    weights = sum(joint, 1)
    marginal = sum(joint, 2)
    conditional = transpose(joint/spread(weights, 1, rows))
  end subroutine

  function clustering(u) result(q)
    double precision, intent(in) :: u(:)
    double precision :: q(objects, groups)
    q = reshape(u, [objects, groups], pad=[0d0])
    q = exp(q - spread(maxval(q, 2), 2, groups))
    q = q/spread(matmul(q, sizes), 2, groups)
  end function
end module

subroutine func(ndim, u, icp, par, ijac, f, dfdu, dfdp)
  use problem
  implicit none
  integer, intent(in) :: ndim, icp(*), ijac
  double precision, intent(in) :: u(ndim), par(*)
  double precision, intent(out) :: f(ndim)
  double precision, intent(inout) :: dfdu(ndim, ndim), dfdp(ndim, *)
  double precision :: q(objects, groups), shares(rows, groups), masses(groups)
  double precision :: scores(objects, groups), gains(ndim), slopes(objects, objects, groups)
  integer :: i, j, z, column

  q = clustering(u)
  shares = matmul(joint, q)
  masses = sum(shares, 1)
  scores = matmul(conditional, log(shares/spread(masses, 1, rows)))
  gains = reshape(scores - spread(scores(:, groups), 2, groups), [ndim])
  f = par(1)*gains - u
  if (ijac == 0) return

  ! slopes(y, z, i) is the derivative of beta * scores(y, i) in ln q(z, i).
  do i = 1, groups
    slopes(:, :, i) = matmul(conditional, joint/spread(shares(:, i), 2, objects))
    do z = 1, objects
      slopes(:, z, i) = par(1)*q(z, i)*(slopes(:, z, i) - weights(z)/masses(i))
    end do
  end do
  do j = 1, groups - 1
    do z = 1, objects
      column = (j - 1)*objects + z
      do i = 1, groups - 1
        dfdu((i - 1)*objects + 1:i*objects, column) = merge(1, 0, i == j)*slopes(:, z, i) &
          + sizes(j)*q(z, j)*(slopes(:, z, groups) - slopes(:, z, i))
      end do
      dfdu(column, column) = dfdu(column, column) - 1
    end do
  end do
  if (ijac == 2) dfdp(:, 1) = gains
end subroutine

subroutine stpnt(ndim, u, par, t)
  use problem
  implicit none
  integer, intent(in) :: ndim
  double precision, intent(inout) :: u(ndim), par(*)
  double precision, intent(in) :: t
  call load()
  u = first_logits
  par(1) = first_beta
end subroutine

subroutine pvls(ndim, u, par)
  use problem
  implicit none
  integer, intent(in) :: ndim
  double precision, intent(in) :: u(ndim)
  double precision, intent(inout) :: par(*)
  double precision :: q(objects, groups), shares(rows, groups)
  q = clustering(u)
  shares = matmul(joint, q)
  shares = shares*log(shares/spread(marginal, 2, groups)/spread(sum(shares, 1), 1, rows))
  par(2) = dot_product(sum(shares, 1), sizes)/log(2d0)
end subroutine

! AUTO links against these, but does not call them for equilibria.
subroutine bcnd
end subroutine
subroutine icnd
end subroutine
subroutine fopt
end subroutine
