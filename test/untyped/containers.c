// One generic container, one pool and tables of methods serve more objects than a set of targets holds.
// RUN: %check_untyped
#include "contexts.h"
#include "widths.h"

/* Its elements have a size that only run time knows. */
typedef struct {
    char *bytes;
    size_t size, count;
} Vector;

static void *at(const Vector *v, size_t i) { return v->bytes + i * v->size; }

static void push(Vector *v, const void *element) {
    char *grown = realloc(v->bytes, (v->count + 1) * v->size);
    if (!grown)
        abort();
    v->bytes = grown;
    memcpy(at(v, v->count++), element, v->size);
}

/* A vacant block holds a link where one in use holds a number or its methods. */
typedef union Block {
    union Block *next;
    double room[4];
} Block;

static void *take(Block **vacant) {
    Block *block = *vacant ? *vacant : calloc(1, sizeof *block);
    *vacant = block->next;
    return block;
}

static void give_back(Block **vacant, void *memory) {
    ((Block *)memory)->next = *vacant;
    *vacant = memory;
}

static void drain(Block **vacant) {
    while (*vacant)
        free(take(vacant));
}

typedef struct {
    double (*area)(const void *self);
    void (*grow)(void *self, double by);
} Methods;

typedef struct {
    const Methods *methods;
    double radius;
} Disc;

typedef struct {
    const Methods *methods;
    const double *width;
    int copies;
    double height;
} Box;

static double disc_area(const void *self) { return 3 * pow(((const Disc *)self)->radius, 2); }
static void grow_disc(void *self, double by) { ((Disc *)self)->radius += by; }
static double box_area(const void *self) {
    const Box *box = self;
    return box->copies * *box->width * box->height;
}
static void grow_box(void *self, double by) { ((Box *)self)->height *= by; }

static const Methods of_disc = {disc_area, grow_disc}, of_box = {box_area, grow_box};

static void add_shapes(Vector *shapes, Block **pool, const double *x) {
    Disc *disc = take(pool);
    *disc = (Disc){&of_disc, x[0]};
    Box *box = take(pool);
    *box = (Box){&of_box, &x[1], 2, x[2]};
    push(shapes, &(void *){disc});
    push(shapes, &(void *){box});
}

static double use_up(Vector *shapes, Block **pool, double growth) {
    double sum = 0;
    for (; shapes->count; shapes->count--) {
        void *shape = *(void **)at(shapes, shapes->count - 1);
        const Methods *methods = *(const Methods **)shape;
        methods->grow(shape, growth);
        sum += methods->area(shape);
        give_back(pool, shape);
    }
    return sum;
}

static double scene(const double *x) {
    Vector shapes = {.size = sizeof(void *)}, areas = {.size = sizeof(double)};
    Block *pool = NULL;
    for (int round = 0; round < opaque_int(2); round++) {
        add_shapes(&shapes, &pool, x + round);
        double *area = take(&pool);
        *area = use_up(&shapes, &pool, x[3]);
        push(&areas, area);
        give_back(&pool, area);
    }
    double result = *(double *)at(&areas, 0) * sin(*(double *)at(&areas, 1));
    drain(&pool);
    free(shapes.bytes);
    free(areas.bytes);
    return result;
}

/* Each of these thirty-two arrays is an object of its own, and one pointer may lead to all. */
#define SITE push(&all, &(double *){(double[]){sin(v[all.count % 3] + (double)all.count)}});
#define FOUR(code) code code code code

static void many_sites(double *v) {
    static const double fixed = 0.5;
    Vector all = {.size = sizeof(double *)};
    FOUR(FOUR(SITE SITE))
    push(&all, &(const double *){&fixed});
    push(&all, &v);
    for (size_t i = 1; i < all.count; i++)
        v[i % 3] += **(double **)at(&all, i) * **(double **)at(&all, i - 1) / 8;
    free(all.bytes);
}

/* The container and the pool are older than the call, and are changed by it. */
typedef struct {
    double x[4];
    Vector shapes;
    Block *pool;
} World;

static double old_scene(void *handle) {
    World *world = handle;
    add_shapes(&world->shapes, &world->pool, world->x);
    return use_up(&world->shapes, &world->pool, world->x[3]);
}

int main(void) {
    CHECK_MODES(scene, 4);
    CHECK_WIDTH(many_sites, 3, 2);
    World world = {.shapes.size = sizeof(void *)};
    CHECK_CONTEXT(old_scene, &world, world.x, 4);
    drain(&world.pool);
    free(world.shapes.bytes);
    return check_status();
}
