// A material law, forward over reverse on 3 by 3 tensors, allocates nothing. Only the runtime's check
// of arguments that do overlap has a call of malloc.
// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{@__ad_tape|alloc\(|@free\(}}'
// RUN: %emit_ir -O2 | sed '/^define internal.* @\(new_overlaps\|free_overlaps\|find_page\)(/,/^}/d; /^declare/d' | %{check}
// RUN: %emit_ir -O2 -DBY_COLUMNS | sed '/^define internal.* @\(new_overlaps\|free_overlaps\|find_page\)(/,/^}/d; /^declare/d' | %{check}
#include "../../bench/drivers/neo_hooke.h"

// CHECK-LABEL: define {{.*}} @material_point(
// CHECK: call {{.*}} @log(
void material_point(const struct material *m, const Tensor f, Tensor stress, Tensor tangent[3][3]) {
    respond(m, f, stress, tangent);
}
