// The processes of a job.
#pragma once

#include <strata/algorithm/exact_sum.hpp>
#include <strata/core/reduction.hpp>
#include <strata/multi/vendor/mpi_world.hpp>
#include <strata/multi/vendor/nearness.hpp>

#include <map>
#include <numeric>

namespace strata {
namespace detail {

/// Gives each rank of a node a device, the nearest first, and no device more than its part of the ranks.
inline std::vector<int> assign_devices(const std::vector<std::vector<int>>& nearness) {
    const std::size_t devices = nearness.front().size();
    std::vector<int> chosen(nearness.size(), -1);
    std::vector<std::size_t> users(devices);
    for (std::size_t placed = 0; placed < nearness.size(); ++placed) {
        // Every device gets a rank before any gets another.
        const std::size_t most = placed / devices + 1;
        std::size_t best_rank = 0;
        std::size_t best_device = devices;
        for (std::size_t rank = 0; rank < nearness.size(); ++rank)
            for (std::size_t device = 0; device < devices && chosen[rank] < 0; ++device)
                if (users[device] < most &&
                    (best_device == devices || nearness[rank][device] > nearness[best_rank][best_device]))
                    best_rank = rank, best_device = device;
        chosen[best_rank] = static_cast<int>(best_device);
        ++users[best_device];
    }
    return chosen;
}

template <class T>
std::span<std::byte> bytes_of(std::span<T> values) {
    static_assert(std::is_trivially_copyable_v<T>, "strata: what ranks send must be trivially copyable.");
    return {const_cast<std::byte*>(std::as_bytes(values).data()), values.size_bytes()};
}

template <class T>
std::vector<T> values_in(const std::vector<std::byte>& bytes) {
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
    return values;
}

} // namespace detail

/// All processes that a launcher such as mpirun has started, or else just this one. The first use starts MPI unless the
/// program has, and the program's end then ends it. All ranks make the calls below in the same order, one thread at a
/// time.
class Ranks {
public:
    Ranks() : world_(detail::get_global_world()) {}

    /// The ranks of an MPI_Comm, all of which make this call. The communicator is duplicated, so it may be freed at any
    /// time. Destroying the last copy of this object is collective too.
    template <class Communicator>
        requires std::is_scalar_v<Communicator>
    explicit Ranks(Communicator communicator) : world_(vendor::make_world(communicator)) {}

    int rank() const { return world_ == nullptr ? 0 : world_->rank(); }
    int count() const { return world_ == nullptr ? 1 : world_->count(); }

    /// Gives every rank the combination of all values, with the same bits. `op` is as for reduce, but the type is kept.
    template <class T, class Op = Sum>
        requires(!HostRange<T>)
    [[nodiscard]] T all_reduce(T value, const Op& op = {}) const {
        all_reduce_each(std::span(&value, 1), op);
        return value;
    }

    /// The same for each element of a container, in place.
    template <HostRange R, class Op = Sum>
    void all_reduce_each(R&& values, const Op& op = {}) const {
        using T = typename detail::ViewOf<R>::element_type;
        const auto reduction = detail::reduction_in<T>(op);
        const std::span<T> all(std::data(values), std::size(values));
        for (T& value : all) value = detail::as_operand(reduction, value);
        const auto combine = [](const void* erased, const void* left, void* right, Index count) {
            const auto& own = *static_cast<decltype(reduction)*>(erased);
            // MPI's buffers need not be aligned for T.
            for (std::size_t at = 0; at < static_cast<std::size_t>(count) * sizeof(T); at += sizeof(T)) {
                T pair[2] = {own.identity, own.identity};
                std::memcpy(static_cast<void*>(pair), static_cast<const std::byte*>(left) + at, sizeof(T));
                std::memcpy(static_cast<void*>(pair + 1), static_cast<const std::byte*>(right) + at, sizeof(T));
                const T result = own.combine(pair[0], pair[1]);
                std::memcpy(static_cast<std::byte*>(right) + at, &result, sizeof(T));
            }
        };
        if (world_ != nullptr) world_->all_reduce(detail::bytes_of(all), sizeof(T), combine, &reduction);
    }

    void barrier() const { static_cast<void>(all_reduce(0)); }

    /// The containers have one size.
    template <HostRange R>
    void broadcast(R&& values, int root = 0) const {
        require_rank("broadcast", root);
        if (world_ != nullptr)
            world_->broadcast(detail::bytes_of(std::span(std::data(values), std::size(values))), root);
    }

    /// Gives the root the values of all ranks, one after another, and the others none. Each rank may have any number.
    template <HostRange R>
    [[nodiscard]] auto gather(const R& values, int root = 0) const {
        using T = typename detail::ViewOf<const R>::value_type;
        require_rank("gather", root);
        if (world_ == nullptr) return std::vector<T>(std::data(values), std::data(values) + std::size(values));
        const detail::RankMessage own{root, detail::bytes_of(std::span(std::data(values), std::size(values)))};
        std::vector<int> sources(rank() == root ? static_cast<std::size_t>(count()) : 0);
        std::iota(sources.begin(), sources.end(), 0);
        std::vector<std::byte> received;
        world_->exchange({&own, 1}, sources, received);
        return detail::values_in<T>(received);
    }

    /// A device for this rank. The ranks of a node spread evenly over its devices, each to one near its cores.
    template <Backend Acc>
    [[nodiscard]] Device<Acc> device() const {
        const Device<Acc> first;
        if (world_ == nullptr) return first;
        barrier();
        std::vector<int> own{world_->find_node(), Device<Acc>::count()};
        std::ranges::copy(vendor::nearness<Acc>(), std::back_inserter(own));
        const std::vector<int> all = gather(own);
        std::vector<int> chosen(static_cast<std::size_t>(count()));
        std::map<std::pair<int, int>, std::pair<std::vector<std::size_t>, std::vector<std::vector<int>>>> nodes;
        std::size_t other = 0;
        for (auto at = all.begin(); at != all.end(); at += 2 + at[1]) {
            auto& [members, nearness] = nodes[{at[0], at[1]}];
            members.push_back(other++);
            nearness.emplace_back(at + 2, at + 2 + at[1]);
        }
        for (const auto& [key, node] : nodes) {
            const std::vector<int> devices = detail::assign_devices(node.second);
            for (std::size_t k = 0; k < devices.size(); ++k) chosen[node.first[k]] = devices[k];
        }
        broadcast(chosen);
        return Device<Acc>(chosen[static_cast<std::size_t>(rank())]);
    }

    /// Null if there is no MPI to talk to.
    detail::World* world() const { return world_.get(); }

private:
    void require_rank(Name call, int which) const {
        if (which < 0 || which >= count()) detail::fail(call, {"there is no rank ", which, " among ", count()});
    }

    std::shared_ptr<detail::World> world_;
};

/// The exact sum of all ranks' arrays. It has the same bits however the values are split.
template <class Acc, Array A>
[[nodiscard]] typename A::value_type exact_sum(const Ranks& ranks, const Queue<Acc>& queue, const A& array) {
    detail::ExactNumber total = queue.download(detail::exact_total(queue, array))[0];
    ranks.all_reduce_each(total.at);
    return total.rounded<typename A::value_type>();
}

} // namespace strata
