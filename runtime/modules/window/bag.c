/* The values of a frame in order, for its median and for `distinct`: a treap with a node for each different value.
 * A node has the number of values in its subtree, and their state. Priorities depend only on the partition's rows,
 * so a sum of doubles does too. */
#include <tenon/window/frame.h>

#include "core/store/memory.h"
#include "modules/window/frames.h"

#include <stdlib.h>

typedef struct bag_node {
    struct bag_node *child[2];
    int64_t copies, weight;
    uint32_t priority, size_class; /* its size is 2 to that power */
    _Alignas(8) char bytes[];      /* the state, and then the values */
} bag_node;

typedef struct tn_bag {
    const tn_frame_aggregate *aggregate;
    bag_node *root;
    uint64_t added;
    tn_heap heap;
    bag_node *unused[32]; /* lists through child[0], by size class */
} tn_bag;

static const char *bag_values(const tn_bag *bag, const bag_node *node)
{
    return node->bytes + bag->aggregate->state_size;
}

static int64_t bag_weight(const bag_node *node)
{
    return node ? node->weight : 0;
}

static bag_node *bag_summarize(const tn_bag *bag, bag_node *node)
{
    const tn_frame_aggregate *aggregate = bag->aggregate;
    node->weight =
        bag_weight(node->child[0]) + bag_weight(node->child[1]) + (aggregate->is_distinct ? 1 : node->copies);
    if (aggregate->add) {
        memset(node->bytes, 0, aggregate->state_size);
        aggregate->add(node->bytes, bag_values(bag, node), NULL);
        for (int side = 0; side < 2; side++) {
            if (node->child[side])
                aggregate->merge(node->bytes, node->child[side]->bytes, NULL);
        }
    }
    return node;
}

static bag_node *bag_new_node(tn_bag *bag, tn_str values)
{
    const size_t size = sizeof(bag_node) + bag->aggregate->state_size + values.len;
    const uint32_t size_class = 64 - (uint32_t)__builtin_clzll(size - 1);
    bag_node *node = bag->unused[size_class];
    if (node)
        bag->unused[size_class] = node->child[0];
    else
        node = (bag_node *)tn_heap_take(&bag->heap, (size_t)1 << size_class, _Alignof(bag_node));
    const uint64_t odd = 0x9e3779b97f4a7c15, mixed = tn_hash_mix(tn_hash_mix(++bag->added, odd), odd);
    *node = (bag_node){.copies = 1, .priority = (uint32_t)mixed, .size_class = size_class};
    memcpy(node->bytes + bag->aggregate->state_size, values.ptr, values.len);
    return bag_summarize(bag, node);
}

/* These give the subtree's new root. */
static bag_node *bag_add(tn_bag *bag, bag_node *node, tn_str values)
{
    if (!node)
        return bag_new_node(bag, values);
    const int order = bag->aggregate->compare(values.ptr, bag_values(bag, node)), side = order > 0;
    if (!order) {
        node->copies++;
        return bag_summarize(bag, node);
    }
    bag_node *child = node->child[side] = bag_add(bag, node->child[side], values);
    if (child->priority <= node->priority)
        return bag_summarize(bag, node);
    node->child[side] = child->child[!side];
    child->child[!side] = bag_summarize(bag, node);
    return bag_summarize(bag, child);
}

static bag_node *bag_join(const tn_bag *bag, bag_node *low, bag_node *high)
{
    if (!low || !high)
        return low ? low : high;
    if (low->priority > high->priority) {
        low->child[1] = bag_join(bag, low->child[1], high);
        return bag_summarize(bag, low);
    }
    high->child[0] = bag_join(bag, low, high->child[0]);
    return bag_summarize(bag, high);
}

static bag_node *bag_remove(tn_bag *bag, bag_node *node, const char *values)
{
    const int order = bag->aggregate->compare(values, bag_values(bag, node));
    if (order)
        node->child[order > 0] = bag_remove(bag, node->child[order > 0], values);
    if (order || --node->copies)
        return bag_summarize(bag, node);
    bag_node *rest = bag_join(bag, node->child[0], node->child[1]);
    node->child[0] = bag->unused[node->size_class];
    bag->unused[node->size_class] = node;
    return rest;
}

static tn_bag *bag_of_frame(tn_frame *frame, const tn_frame_aggregate *aggregate, int64_t start, int64_t end)
{
    tn_bag *bag = frame->bag = frame->bag ? frame->bag : tn_alloc(sizeof *bag);
    bag->aggregate = aggregate;
    while (frame->head.index < end) {
        const tn_str operands = tn_frame_operands(frame, tn_window_next(&frame->head));
        if (*operands.ptr)
            bag->root = bag_add(bag, bag->root, (tn_str){operands.ptr + 1, operands.len - 1});
    }
    while (frame->tail.index < start) {
        const char *operands = tn_frame_operands(frame, tn_window_next(&frame->tail)).ptr;
        if (*operands)
            bag->root = bag_remove(bag, bag->root, operands + 1);
    }
    return bag;
}

const void *tn_frame_slide_distinct(tn_frame *frame, const tn_frame_aggregate *aggregate, int64_t start, int64_t end)
{
    const tn_bag *bag = bag_of_frame(frame, aggregate, start, end);
    return bag->root ? bag->root->bytes : frame->state;
}

static const char *bag_select(const tn_bag *bag, int64_t rank)
{
    for (const bag_node *node = bag->root; node;) {
        const int64_t through_node = node->weight - bag_weight(node->child[1]);
        if (rank >= bag_weight(node->child[0]) && rank < through_node)
            return bag_values(bag, node);
        node = node->child[rank >= through_node];
        rank -= rank >= through_node ? through_node : 0;
    }
    return NULL;
}

tn_middle tn_frame_middle(tn_frame *frame, const tn_frame_aggregate *aggregate, int64_t start, int64_t end)
{
    const tn_bag *bag = bag_of_frame(frame, aggregate, start, end);
    const int64_t count = bag_weight(bag->root);
    return (tn_middle){bag_select(bag, (count - 1) / 2), bag_select(bag, count / 2)};
}

void tn_bag_free(tn_bag *bag)
{
    if (bag)
        tn_heap_free(&bag->heap);
    free(bag);
}
