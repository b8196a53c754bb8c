/* Prints the fewest colours that ColPack's orderings find for the matrix in a file: by columns or by rows, or with
 * a second argument in a star colouring. NO-TIDY, as ColPack is optional. */
#include <ColPack/ColPackHeaders.h>
#include <climits>

int main(int argc, char **argv) {
    int fewest = INT_MAX;
    for (const char *order : {"NATURAL", "LARGEST_FIRST", "SMALLEST_LAST", "INCIDENCE_DEGREE"}) {
        if (argc > 2) {
            ColPack::GraphColoringInterface graph(SRC_FILE, argv[1], "MM");
            graph.Coloring(order, "STAR");
            fewest = std::min(fewest, graph.GetVertexColorCount());
            continue;
        }
        for (const char *side : {"COLUMN_PARTIAL_DISTANCE_TWO", "ROW_PARTIAL_DISTANCE_TWO"}) {
            ColPack::BipartiteGraphPartialColoringInterface graph(SRC_FILE, argv[1], "MM");
            graph.PartialDistanceTwoColoring(order, side);
            fewest = std::min(fewest, graph.GetVertexColorCount());
        }
    }
    printf("%d\n", fewest);
}
