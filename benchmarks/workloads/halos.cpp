// Messages and halo exchanges between ranks, beside hand-written MPI. They are listed only under a launcher.
#include "harness.hpp"

#include <strata/multi/halo.hpp>

#if defined(STRATA_HAS_MPI)
#include "../twins/mpi.hpp"
#endif

namespace bench {
namespace {

/// Each rank's cells have its number, and each guard in the middle of a face must get that of the neighbour.
template <int N>
void exchange(Harness& harness, Vec<N> own, Index width) {
    const strata::Ranks ranks;
    typename strata::Decomposition<N>::Options options;
    options.periodic.fill(true);
    options.ranks = strata::Decomposition<N>(ranks, Vec<N>::all(ranks.count())).grid();
    const strata::Decomposition<N> parts(ranks, own * options.ranks, options);
    auto array = harness.queue.alloc<double>(strata::detail::to_coord(own + 2 * width));
    const auto view = array.view().with_origin(strata::detail::to_coord(Vec<N>::all(width)));
    const auto reset = [&] { harness.queue.fill(array, ranks.rank()); };
    const auto is_right = [&] {
        const std::vector<double> values = harness.queue.download(array);
        bool right = true;
        for (int d = 0; d < N; ++d) {
            for (const Index side : {-1, 1}) {
                Vec<N> place = own / 2 + width;
                place[d] = side < 0 ? 0 : own[d] + 2 * width - 1;
                right &=
                    values.data()[strata::ravel(place, own + 2 * width)] == parts.neighbour(Vec<N>::unit(d) * side);
            }
        }
        return ranks.all_reduce(right, strata::All{});
    };
    reset();
    Index sent = 0;
    for (int d = 0; d < N; ++d) sent += parts.grid()[d] > 1 ? 2 * 8 * width * own.product() / own[d] : 0;
    harness.costs(sent);

    strata::HaloExchange faces(harness.queue, parts, view, {.corners = false});
    harness.measure("faces", {reset, is_right}, [&] { faces.copy(view); });
#if defined(STRATA_HAS_MPI)
    if constexpr (!Acc::is_gpu) {
        twin::Halo by_hand(array.data(), parts, width);
        harness.measure_other("MPI", {reset, is_right}, [&] { by_hand.exchange(); });
    }
#endif
    if constexpr (N > 1) {
        strata::HaloExchange all(harness.queue, parts, view);
        harness.measure("with corners", {reset, is_right}, [&] { all.copy(view); });
    }
}

void message(Harness& harness, Index size) { exchange(harness, Vec<1>(size), size); }
void cube(Harness& harness, Index side) { exchange(harness, Vec<3>::all(side), 1); }

} // namespace

void list_halos(Catalogue& catalogue) {
    if (strata::Ranks().count() == 1) return;
    catalogue.add("mpi", "", "message_latency", fixed(1, 1, 1), message);
    catalogue.add("mpi", "", "message_bandwidth", {1 << 20, 1 << 20, 1 << 4}, message);
    catalogue.add("mpi", "", "halo_small", fixed(16, 16, 5), cube);
    catalogue.add("mpi", "", "halo_odd_size", fixed(51, 51, 7), cube);
    catalogue.add("mpi", "", "halo_large", {128, 256, 8, 2}, cube);
}

} // namespace bench
