# PyTorch's own checks pass, and its transformations give what they give for the same model in
# PyTorch.
# RUN: %package_python %s
import models
import torch
from models import check, gather, plain_swing, raises, risky, swing

import libad

p, push = (torch.tensor(each, requires_grad=True) for each in (models.p, models.push[:5]))


def loss(f):
    return lambda p, push: (f(p, push) ** 2).sum()


def plain(*inputs):
    return plain_swing(torch, *inputs)


# The first call of all is a compiled one.
compiled = torch.compile(loss(swing), fullgraph=True, backend="aot_eager")
check(
    torch.autograd.grad(compiled(p, push), (p, push)),
    torch.autograd.grad(loss(plain)(p, push), (p, push)),
)
assert torch.autograd.gradcheck(swing, (p, push), check_forward_ad=True)
assert torch.autograd.gradgradcheck(swing, (p, push))

for transform in [
    lambda f: torch.func.jacrev(f, (0, 1)),
    lambda f: torch.func.jacfwd(f, (0, 1)),
    lambda f: torch.func.hessian(loss(f)),
    lambda f: torch.func.grad(
        lambda p, push: torch.func.vmap(loss(f), (None, 1))(p, torch.outer(push, p)).sum()
    ),
]:
    check(transform(swing)(p.detach(), push.detach()), transform(plain)(p.detach(), push.detach()))

table = torch.tensor(models.table, requires_grad=True)
gather(table, models.picks)[1].mul_(2)[0].backward()
check(table.grad, torch.tensor([[6.0, 0, 2], [0, 0, 0]]))
with raises(TypeError, "must hold float64"):
    swing(p.float(), push)
with raises(libad.DerivativeError, "which AD_UNREACHED marks"):
    risky(push).backward()
