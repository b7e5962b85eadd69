#include "solver/linear/symmetric.h"

tp_symmetric tp_symmetric_invert(tp_symmetric m) {
  // By its LDL factors: cofactors would lose the small directions beside a very stiff one.
  if (!(m.xx > DBL_MIN)) return (tp_symmetric){0};
  double x = 1 / m.xx, yx = m.xy * x, zx = m.xz * x, second = m.yy - yx * m.xy, shared = m.yz - yx * m.xz;
  if (!(second > DBL_MIN)) return (tp_symmetric){0};
  double y = 1 / second, zy = shared * y, third = m.zz - zx * m.xz - zy * shared;
  if (!(third > DBL_MIN)) return (tp_symmetric){0};
  double z = 1 / third, corner = yx * zy - zx;
  return (tp_symmetric){
      x + yx * yx * y + corner * corner * z, y + zy * zy * z, z, -yx * y - corner * zy * z, corner * z, -zy * z};
}
