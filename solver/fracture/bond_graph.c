#include "solver/fracture/bond_graph.h"

bool tp_bond_graph_init(tp_bond_graph *graph, const tp_pieces *pieces, tp_arena *arena) {
  size_t piece_count = pieces->pieces.count;
  *graph = (tp_bond_graph){.touches = pieces->touches.items,
                           .starts = TP_NEW(arena, uint32_t, piece_count + 1),
                           .incident = TP_NEW(arena, uint32_t, 2 * (size_t)pieces->touches.count),
                           .found = TP_NEW(arena, uint32_t, piece_count),
                           .places = TP_NEW(arena, uint32_t, piece_count)};
  if (!graph->starts || !graph->incident || !graph->found || !graph->places) return false;
  // A counting sort, which fills each piece's range from its end.
  for (uint32_t i = 0; i < pieces->touches.count; i++) {
    graph->starts[graph->touches[i].a]++;
    graph->starts[graph->touches[i].b]++;
  }
  for (size_t piece = 0; piece < piece_count; piece++) graph->starts[piece + 1] += graph->starts[piece];
  for (uint32_t i = pieces->touches.count; i--;) {
    graph->incident[--graph->starts[graph->touches[i].a]] = i;
    graph->incident[--graph->starts[graph->touches[i].b]] = i;
  }
  return true;
}

void tp_bond_graph_spread(tp_bond_graph *graph, const bool *broken, uint32_t first, uint32_t rings) {
  for (; rings && first < graph->found_count; rings--) {
    for (uint32_t end = graph->found_count; first < end; first++) {
      uint32_t piece = graph->found[first];
      TP_EACH_TOUCH(graph, piece, touch) {
        if (!broken[touch]) tp_bond_graph_reach(graph, tp_touch_other(&graph->touches[touch], piece));
      }
    }
  }
}
