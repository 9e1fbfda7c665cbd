// One kernel on several unlike devices at once.
#pragma once

#include <strata/algorithm/transform.hpp>
#include <strata/core/clock.hpp>
#include <strata/multi/balance.hpp>
#include <strata/multi/group_argument.hpp>
#include <strata/multi/helper_thread.hpp>

#include <map>
#include <typeindex>
#include <variant>

namespace strata {
namespace detail {

template <class Kernel>
struct FromRow : Holding<Kernel> {
    using Holding<Kernel>::Holding;

    template <int N, class... Args>
    STRATA_INLINE auto operator()(Coord<N> position, Vec<N> first, const Args&... args) const
        -> decltype(void(std::declval<const Kernel&>()(position, args...))) {
        this->kernel()(to_coord(first + Vec<N>(position)), args...);
    }
};

} // namespace detail

class DataRegion;

/// Shares each launch among its devices, along the first dimension. One host thread at a time may use it.
template <Backend... Accs>
class DeviceGroup {
public:
    explicit DeviceGroup(Device<Accs>... devices) : DeviceGroup(std::vector{devices}...) {}

    /// For any number of devices of each back-end, as Device::all() gives them.
    explicit DeviceGroup(const std::vector<Device<Accs>>&... devices) : memory_{(devices.size() + ...)} {
        if (memory_.devices == 0) detail::fail("DeviceGroup", {"a group needs at least one device"});
        add<0>(devices...);
    }

    /// Calls `kernel(index, args...)` once for each index, and returns when all have finished. Arrays lie on the host
    /// and are marked with reads, by_rows, writes or updates. An index writes only its own row of an array.
    template <Extent E, class K, class... Args>
    void for_elements(E extent, const K& kernel, const Args&... args) {
        const Name name = detail::name_of(kernel);
        const auto whole = detail::to_vec(extent);
        detail::require_outside_work(name);
        detail::require_not_recording(name);
        if (detail::checked_volume(name, whole) == 0) return;
        [&](auto&&... all) {
            run(name, whole, detail::kernel_of(kernel), all...);
        }(detail::group_argument(name, memory_, whole, args)...);
    }

    /// How many rows each device ran in the last launch.
    const std::vector<Index>& shares() const { return shares_; }

    /// To and from the GPUs, so far.
    Index bytes_moved() const { return memory_.bytes_moved; }

private:
    friend DataRegion;

    struct Member {
        std::variant<Queue<Accs>...> queue;
        /// As errors name it.
        std::string name;
        std::unique_ptr<detail::HelperThread> thread{};
        // Of the running launch.
        std::vector<detail::RowRange> ran{};
        std::exception_ptr failure{};
    };

    template <std::size_t Kind, class Acc, class... Rest>
    void add(const std::vector<Device<Acc>>& devices, const Rest&... rest) {
        for (const Device<Acc> device : devices) {
            // Until they are measured, a GPU gets nearly all.
            const auto processors = static_cast<double>(device.properties().processors);
            first_paces_.push_back({Acc::is_gpu, Acc::is_gpu ? 500 * processors : processors});
            members_.push_back({std::variant<Queue<Accs>...>(std::in_place_index<Kind>, device),
                                std::string(Acc::name) + " device " + std::to_string(device.index())});
        }
        if constexpr (sizeof...(Rest) > 0) add<Kind + 1>(rest...);
    }

    template <int N, class Kernel, class... Arguments>
    void run(Name name, Vec<N> extent, const Kernel& kernel, Arguments&... all) {
        require_apart(name, all...);
        const Case key{typeid(void(Kernel, Arguments...)), detail::floor_log2(extent[0]), extent.product() / extent[0]};
        detail::Balance& balance = balances_.try_emplace(key, first_paces_).first->second;
        const std::vector<detail::RowRange>& plan = balance.plan(extent[0]);
        for (std::size_t k = 0; k < members_.size(); ++k)
            if (plan[k].size() > 0) (all.prepare(k, plan[k]), ...);

        const Waiting waiting = plan[balance.leader()].size() == extent[0] ? Waiting::busy : Waiting::asleep;
        const auto run_rows = [&](std::size_t k, const auto& queue, detail::RowRange rows) {
            Vec<N> part = extent;
            Vec<N> first{};
            part[0] = rows.size();
            first[0] = rows.first;
            queue.for_elements(detail::to_coord(part), named(name, detail::FromRow<Kernel>(kernel)), first,
                               all.on(k, queue, rows)...);
            members_[k].ran.push_back(rows);
            queue.wait(waiting);
            (all.bring_back(k, queue, rows), ...);
        };
        const auto serve = [&](std::size_t k) noexcept {
            try {
                for (detail::RowRange rows; (rows = balance.take(k)).size() > 0;) {
                    const Index start = detail::nanoseconds();
                    std::visit([&](const auto& queue) { run_rows(k, queue, rows); }, members_[k].queue);
                    balance.finished(k, rows, seconds_since(start));
                }
            } catch (...) {
                members_[k].failure = std::current_exception();
                balance.stop();
            }
        };

        const auto for_helpers = [&](const auto& action) {
            for (std::size_t k = 0; k < members_.size(); ++k)
                if (k != balance.leader() && plan[k].size() > 0) action(k, members_[k].thread);
        };
        for_helpers([](std::size_t, auto& thread) {
            thread = thread ? std::move(thread) : std::make_unique<detail::HelperThread>();
        });
        const Index start = detail::nanoseconds();
        for_helpers([&](std::size_t k, auto& thread) { thread->start([&serve, k] { serve(k); }); });
        serve(balance.leader());
        for_helpers([](std::size_t, auto& thread) { thread->finish(); });
        const double seconds = seconds_since(start);

        shares_.clear();
        for (std::size_t k = 0; k < members_.size(); ++k) {
            for ([[maybe_unused]] const detail::RowRange rows : members_[k].ran) (all.commit(k, rows), ...);
            members_[k].ran.clear();
            shares_.push_back(balance.rows_of(k));
        }
        report_failure();
        balance.learn(seconds);
    }

    template <class... Arguments>
    static void require_apart([[maybe_unused]] Name name, const Arguments&... all) {
        [[maybe_unused]] const auto meetings = [&](detail::ByteRange written) {
            return (int{written.meets(all.bytes(false))} + ... + 0);
        };
        if (((meetings(all.bytes(true)) > 1) || ...))
            detail::fail(name, {"an array that is written overlaps another argument; pass it once, with updates"});
    }

    static double seconds_since(Index start) { return static_cast<double>(detail::nanoseconds() - start) * 1e-9; }

    void report_failure() {
        const auto failed =
            std::ranges::find_if(members_, [](const Member& member) { return member.failure != nullptr; });
        if (failed == members_.end()) return;
        const std::exception_ptr failure = failed->failure;
        for (Member& member : members_) member.failure = nullptr;
        try {
            std::rethrow_exception(failure);
        } catch (const Error& error) {
            throw Error(error.what() + (" (on " + failed->name + ")"));
        }
    }

    /// The kernel and its arguments, the size class of the rows, and the indices in a row.
    using Case = std::tuple<std::type_index, int, Index>;

    std::vector<Member> members_;
    std::vector<detail::Pace> first_paces_;
    detail::GroupMemory memory_;
    std::map<Case, detail::Balance> balances_;
    std::vector<Index> shares_;
};

/// While it lives, the group keeps these host arrays on its devices, and moves only the rows that a launch lacks. Its
/// end brings the results to the host. It must not outlive the group.
class DataRegion {
public:
    template <class... Accs, class... Arrays>
    explicit DataRegion(DeviceGroup<Accs...>& group, Arrays&&... arrays) : memory_(group.memory_) {
        try {
            (enter(detail::lasting_host_view(std::forward<Arrays>(arrays))), ...);
        } catch (...) {
            leave();
            throw;
        }
    }

    DataRegion(const DataRegion&) = delete;
    DataRegion& operator=(const DataRegion&) = delete;

    ~DataRegion() noexcept(false) {
        try {
            for (detail::Resident* array : own_) array->fetch(array->rows());
        } catch (...) {
            leave();
            if (std::uncaught_exceptions() == exceptions_) throw;
        }
        leave();
    }

    /// Call it before the host reads the array.
    template <class A>
    void update_host(A&& array) {
        if (detail::Resident* const found = find(array)) found->fetch(found->rows());
    }

    /// Call it when the host has changed the array. All its values are then the host's.
    template <class A>
    void update_devices(A&& array) {
        if (detail::Resident* const found = find(array)) found->written_on_host(found->rows());
    }

private:
    /// An array that an outer region has stays with that.
    template <class T, int N>
    void enter(const View<T, N>& view) {
        if (!view.empty() && memory_.find("DataRegion", view) == nullptr)
            own_.push_back(&memory_.arrays.emplace_back(view, memory_.devices));
    }

    void leave() noexcept {
        memory_.arrays.remove_if([&](const detail::Resident& array) { return std::ranges::count(own_, &array) > 0; });
        own_.clear();
    }

    template <class A>
    detail::Resident* find(A& array) {
        const auto view = detail::view_of(array);
        detail::Resident* const found = view.empty() ? nullptr : memory_.find("DataRegion", view);
        if (found == nullptr && !view.empty()) detail::fail("DataRegion", {"this array is in no region"});
        return found;
    }

    detail::GroupMemory& memory_;
    std::vector<detail::Resident*> own_;
    int exceptions_ = std::uncaught_exceptions();
};

} // namespace strata
