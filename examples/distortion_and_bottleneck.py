"""Information Distortion and the Information Bottleneck side by side on the four blobs.

Both trivial solutions lose local stability at the same β, 1/σ₂² for the second singular value of
p(x, y)/√(p(x)p(y)), and both optima leave earlier, but by different routes.

Since H(T|Y) = H(T) − I(Y;T), `id` is `ib` plus a reward H(T) for classes of equal mass. So a
clustering that beats the trivial one under `id` does so under `ib` too, and `ib` leaves first.

Under `ib` a cluster with a distinct decoder can start from zero mass, as soon as the first trace
of it pays: a birth, which is continuous. Under `id` the distinct class must hold about 1/N of the
mass from the start. The optimum waits until that whole class pays, and then jumps.

The table is a reconstruction fitted to the published critical values.
"""

import contsym

table = contsym.read_table("four-blobs")
diagrams = {
    name: contsym.trace(contsym.problem(name, table, classes=4), beta_max=2, explore="best")
    for name in ("id", "ib")
}

for name, diagram in diagrams.items():
    first = diagram.transitions[0]
    limit = next(p for p in diagram.points if p.kind in ("symmetry-breaking", "stability-limit"))
    masses = diagram.best(first.beta + 1e-6).q @ table.joint.sum(axis=0)
    print(f"{name}: the trivial solution is locally stable up to β = {limit.beta:.7f}")
    print(f"  masses just after the first transition: {', '.join(f'{m:.4f}' for m in masses)}")
    for change in diagram.transitions:
        manner = f"jump of {change.jump:.4f} bits" if change.order == 1 else "continuous"
        print(f"  β = {change.beta:.7f}  {manner}")

print("\n   β   id: I(Y;T)  I(X;T)   ib: I(Y;T)  I(X;T)")
for beta in (1.037, 1.04, 1.1, 1.2, 1.5, 2):
    optima = [diagram.best(beta) for diagram in diagrams.values()]
    print(f"{beta:6.3f}", *(f"{best['I(Y;T)']:10.4f} {best['I(X;T)']:7.4f}  " for best in optima))
