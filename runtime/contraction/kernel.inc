/* Goto's matrix product, on tables of offsets in the place of strides. A *tile* of sums stays in registers
 * while the depth runs in its order: a few rows, by two vectors of columns. Those columns of the right factor
 * are a *panel*, which is packed unless it lies in vectors already and is read only a few times.
 *
 * Products have no guards here. A tile that comes out with a NaN is computed again with them. */
#define LANES ((int64_t)(VECTOR_BYTES / sizeof(REAL)))
#define WIDTH (TILE_VECTORS * LANES)
#define HEIGHT TILE_ROWS(VECTOR_BYTES)
#if VECTOR_BYTES == 2 * REAL_BYTES
#define ZIP ZIP_2
#elif VECTOR_BYTES == 4 * REAL_BYTES
#define ZIP ZIP_4
#elif VECTOR_BYTES == 8 * REAL_BYTES
#define ZIP ZIP_8
#else
#define ZIP ZIP_16
#endif
#define Vector OWN(Vector)
#define Mask OWN(Mask)
#define Number OWN(Number)
#define Block OWN(Block)

typedef REAL Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef BITS Mask __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef REAL Number __attribute__((aligned(1), may_alias));

typedef struct {
    int64_t flags, depth;
    REAL scale;
    uintptr_t left, right, sum;
    uintptr_t left_row[BLOCK_ROWS + HEIGHT], sum_row[BLOCK_ROWS + HEIGHT];
    uintptr_t left_depth[BLOCK_DEPTH], right_depth[BLOCK_DEPTH], packed_depth[BLOCK_DEPTH];
    uintptr_t right_column[WIDTH], sum_column[WIDTH];
    /* Of the panel. Its last vector moves back to end with the columns, and a mask has its new lanes. */
    int64_t first[TILE_VECTORS];
    Mask is_new[TILE_VECTORS];
    uintptr_t vectors[TILE_VECTORS];
    const uintptr_t *vector_depth;
    REAL packed[BLOCK_DEPTH][WIDTH] __attribute__((aligned(VECTOR_BYTES)));
} Block;

PART bool OWN(lie_in_vectors)(const Block *block, const uintptr_t *columns) {
    bool holds = block->first[0] >= 0;
    for (int v = 0; v < TILE_VECTORS && holds; v++)
        for (int64_t i = 1; i < LANES; i++)
            holds &= columns[v * LANES + i] - columns[v * LANES] == (uintptr_t)i * sizeof(REAL);
    return holds;
}

/* Lanes before the first column repeat it. */
PART void OWN(find_panel)(Block *block, const Product *product, int64_t first) {
    int64_t size = product->columns->size;
    ROLLED for (int v = 0; v < TILE_VECTORS; v++, first += LANES) {
        int64_t start = block->first[v] = lesser(first, size - LANES);
        int64_t missing = start < 0 ? -start : 0;
        uintptr_t *right = block->right_column + v * LANES, *sum = block->sum_column + v * LANES;
        list_offsets(product->columns, start + missing, LANES - missing, product->right,
                     right + missing, SUM, sum + missing);
        ROLLED for (int64_t i = 0; i < missing; i++) {
            right[i] = right[missing];
            sum[i] = sum[missing];
        }
        Mask lanes;
        UNROLLED for (int i = 0; i < LANES; i++) lanes[i] = i;
        block->is_new[v] = lanes >= (BITS)(first - start);
    }
}

/* Each round is a perfect shuffle of the square's rows. */
PART void OWN(transpose)(Vector square[LANES]) {
    UNROLLED for (int round = 1; round < LANES; round *= 2) {
        Vector next[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) next[i] =
            i % 2
                ? __builtin_shufflevector(square[i / 2], square[i / 2 + LANES / 2], ZIP(LANES / 2))
                : __builtin_shufflevector(square[i / 2], square[i / 2 + LANES / 2], ZIP(0));
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = next[i];
    }
}

/* Where the depth is contiguous. Returns how much of it is packed. */
PART int64_t OWN(pack_squares)(Block *block) {
    int64_t k = 0;
    ROLLED for (; k + LANES <= block->depth; k += LANES)
        ROLLED for (int v = 0; v < TILE_VECTORS; v++) {
        Vector square[LANES];
        uintptr_t start = block->right + block->right_depth[k];
        UNROLLED for (int i = 0; i < LANES; i++) square[i] =
            *(const Vector *)(start + block->right_column[v * LANES + i]);
        OWN(transpose)(square);
        UNROLLED for (int i = 0; i < LANES; i++) * (Vector *)&block->packed[k + i][v * LANES] =
            block->scale * square[i];
    }
    return k;
}

PART void OWN(pack_panel)(Block *block, int64_t rows, bool is_deep) {
    bool is_plain = OWN(lie_in_vectors)(block, block->right_column);
    block->vector_depth = block->right_depth;
    for (int v = 0; v < TILE_VECTORS; v++)
        block->vectors[v] = block->right + block->right_column[v * LANES];
    if (is_plain && block->scale == 1 && rows <= 4 * HEIGHT)
        return;
    int64_t done = is_deep && !is_plain ? OWN(pack_squares)(block) : 0;
    ROLLED for (int64_t k = done; k < block->depth; k++) {
        uintptr_t depth = block->right_depth[k];
        ROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            Vector numbers;
            if (is_plain)
                numbers = *(const Vector *)(block->vectors[v] + depth);
            else
                UNROLLED for (int i = 0; i < LANES; i++) numbers[i] =
                    *(const Number *)(block->right + block->right_column[v * LANES + i] + depth);
            *(Vector *)&block->packed[k][v * LANES] = block->scale * numbers;
        }
    }
    block->vector_depth = block->packed_depth;
    for (int v = 0; v < TILE_VECTORS; v++)
        block->vectors[v] = (uintptr_t)&block->packed[0][v * LANES];
}

/* Of `height` rows, of which the first `count` are wanted. False if it needs the guards, and has done nothing. */
PART bool OWN(multiply_tile)(const Block *block, int height, int64_t count,
                             const uintptr_t *left_row, const uintptr_t *sum_row,
                             const uintptr_t *sum_vector) {
    bool is_ordered = block->flags & IS_ORDERED;
    Vector sums[HEIGHT][TILE_VECTORS], all = {0};
    uintptr_t left[HEIGHT];
    Mask starts_from_sum = (Mask){0} - is_ordered;
    UNROLLED for (int r = 0; r < height; r++) {
        left[r] = block->left + left_row[r];
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) sums[r][v] =
            (Vector)(*(const Mask *)(sum_row[r] + sum_vector[v]) & starts_from_sum);
    }
    ROLLED for (int64_t k = 0; k < block->depth; k++) {
        Vector right[TILE_VECTORS];
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) right[v] =
            *(const Vector *)(block->vectors[v] + block->vector_depth[k]);
        UNROLLED for (int r = 0; r < height; r++) {
            REAL factor = *(const Number *)(left[r] + block->left_depth[k]);
            UNROLLED for (int v = 0; v < TILE_VECTORS; v++) sums[r][v] += factor * right[v];
        }
    }
    if (block->flags & IS_GUARDED) {
        UNROLLED for (int r = 0; r < height; r++) all += sums[r][0] + sums[r][TILE_VECTORS - 1];
        if (__builtin_reduce_or(all != all)) // NOLINT(misc-redundant-expression): a NaN
            return false;
    }
    UNROLLED for (int r = 0; r < height; r++) {
        if (r && r == count)
            break;
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            Vector *place = (Vector *)(sum_row[r] + sum_vector[v]);
            Mask sum = ((Mask)sums[r][v] & starts_from_sum) |
                       ((Mask)(*place + sums[r][v]) & ~starts_from_sum);
            *place = (Vector)((sum & block->is_new[v]) | ((Mask)*place & ~block->is_new[v]));
        }
    }
    return true;
}

static __attribute__((noinline, cold)) REAL OWN(guarded_sum)(const Block *block, uintptr_t left,
                                                             uintptr_t right) {
    REAL sum = 0;
    ROLLED for (int64_t k = 0; k < block->depth; k++) {
        REAL a = *(const Number *)(left + block->left_depth[k]);
        REAL b = *(const Number *)(right + block->right_depth[k]);
        sum += a == 0 || b == 0 || block->scale == 0 ? 0 : a * (block->scale * b);
    }
    return sum;
}

/* Sums that do not lie in vectors pass through a buffer. */
PART void OWN(multiply_panel)(Block *block, int64_t rows) {
    bool is_plain = OWN(lie_in_vectors)(block, block->sum_column);
    bool is_ordered = block->flags & IS_ORDERED;
    REAL buffer[HEIGHT][WIDTH];
    uintptr_t buffer_row[HEIGHT], sum_vector[TILE_VECTORS];
    for (int r = 0; r < HEIGHT; r++)
        buffer_row[r] = (uintptr_t)r * sizeof buffer[0];
    for (int v = 0; v < TILE_VECTORS; v++)
        sum_vector[v] =
            is_plain ? block->sum + block->sum_column[v * LANES] : (uintptr_t)&buffer[0][v * LANES];
    ROLLED for (int64_t row = 0; row < rows; row += HEIGHT) {
        const uintptr_t *left_row = block->left_row + row, *sum_row = block->sum_row + row;
        int64_t count = lesser(rows - row, HEIGHT);
        ROLLED for (int64_t r = 0; !is_plain && r < HEIGHT; r++)
            ROLLED for (int64_t i = 0; i < WIDTH; i++) buffer[r][i] =
                is_ordered ? *(const Number *)(block->sum + sum_row[r] + block->sum_column[i]) : 0;
        const uintptr_t *places = is_plain ? sum_row : buffer_row;
        bool is_done = count == 1
                           ? OWN(multiply_tile)(block, 1, 1, left_row, places, sum_vector)
                           : OWN(multiply_tile)(block, HEIGHT, count, left_row, places, sum_vector);
        if (is_done && is_plain)
            continue;
        ROLLED for (int64_t i = 0; i < WIDTH; i++) {
            if (!((const BITS *)block->is_new)[i])
                continue;
            ROLLED for (int64_t r = 0; r < count; r++) {
                Number *place = (Number *)(block->sum + sum_row[r] + block->sum_column[i]);
                REAL sum = is_done ? buffer[r][i]
                                   : OWN(guarded_sum)(block, block->left + left_row[r],
                                                      block->right + block->right_column[i]);
                *place = is_ordered ? sum : *place + sum;
            }
        }
    }
}

PART void OWN(multiply_dots)(Block *block, const Product *product) {
    REAL *left = block->packed[0];
    ROLLED for (int64_t k = 0; k < block->depth; k++) left[k] =
        block->scale * *(const Number *)(block->left + block->left_depth[k]);
    ROLLED for (int64_t first = 0; first < product->columns->size; first += BLOCK_ROWS) {
        int64_t count = lesser(product->columns->size - first, BLOCK_ROWS);
        list_offsets(product->columns, first, count, product->right, block->left_row, SUM,
                     block->sum_row);
        ROLLED for (int64_t i = 0; i < count; i++) {
#pragma clang fp reassociate(on)
            const Number *right =
                (const Number *)(block->right + block->left_row[i] + block->right_depth[0]);
            Vector sums = {0};
            REAL sum = 0;
            int64_t k = 0;
            ROLLED for (; k + LANES <= block->depth; k += LANES) sums +=
                *(const Vector *)(left + k) * *(const Vector *)(right + k);
            ROLLED for (; k < block->depth; k++) sum += left[k] * right[k];
            UNROLLED for (int lane = 0; lane < LANES; lane++) sum += sums[lane];
            if (__builtin_isnan(sum) && block->flags & IS_GUARDED)
                sum = OWN(guarded_sum)(block, block->left, block->right + block->left_row[i]);
            *(Number *)(block->sum + block->sum_row[i]) += sum;
        }
    }
}

void OWN(__ad_multiply)(const Product *product) {
    Block block;
    block.flags = product->flags;
    block.scale = (REAL)product->scale;
    block.left = product->start.at[product->left];
    block.right = product->start.at[product->right];
    block.sum = product->start.at[SUM];
    for (uintptr_t k = 0; k < BLOCK_DEPTH; k++)
        block.packed_depth[k] = k * sizeof block.packed[0];
    ROLLED for (int64_t depth = 0; depth < product->depth->size; depth += BLOCK_DEPTH) {
        block.depth = lesser(product->depth->size - depth, BLOCK_DEPTH);
        list_offsets(product->depth, depth, block.depth, product->left, block.left_depth,
                     product->right, block.right_depth);
        if (is_dot_product(product, sizeof(REAL))) {
            OWN(multiply_dots)(&block, product);
            continue;
        }
        ROLLED for (int64_t row = 0; row < product->rows->size; row += BLOCK_ROWS) {
            int64_t rows = lesser(product->rows->size - row, BLOCK_ROWS);
            list_offsets(product->rows, row, rows, product->left, block.left_row, SUM,
                         block.sum_row);
            ROLLED for (int64_t r = rows; r < rows + HEIGHT; r++) {
                block.left_row[r] = block.left_row[0];
                block.sum_row[r] = block.sum_row[0];
            }
            ROLLED for (int64_t column = 0; column < product->columns->size; column += WIDTH) {
                OWN(find_panel)(&block, product, column);
                OWN(pack_panel)(&block, rows, has_plain_depth(product, sizeof(REAL)));
                OWN(multiply_panel)(&block, rows);
            }
        }
    }
}

#undef LANES
#undef WIDTH
#undef HEIGHT
#undef ZIP
#undef Vector
#undef Mask
#undef Number
#undef Block
