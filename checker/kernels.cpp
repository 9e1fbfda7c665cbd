// Runs a kernel: its blocks one after another in a seeded order, and the threads of a block as fibers.
#include "member_overrun.hpp"
#include "poison.hpp"

#include <strata/backend/cpu/fiber_team.hpp>

#include <cstring>
#include <numeric>
#include <optional>

namespace strata::checked {
namespace {

Index volume(std::span<const Index> extent) {
    return std::reduce(extent.begin(), extent.end(), Index{1}, std::multiplies());
}

/// Calls `visit(k)` for each k below `count`, in steps of a random length that is coprime to it.
template <class Visit>
void in_seeded_order(Index count, const Visit& visit) {
    const auto draw = [&] {
        std::uint64_t bits = launch.seed += 0x9e3779b97f4a7c15U;
        for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
        return static_cast<Index>((bits ^ bits >> 31) % static_cast<std::uint64_t>(count));
    };
    Index step = draw();
    while (std::gcd(step, count) != 1) ++step;
    for (Index done = 0, at = draw(); done < count && !launch.failed; ++done, at = (at + step) % count) visit(at);
}

/// Turns the running task into a kernel for as long as it lives.
class KernelScope {
public:
    KernelScope(Closure closure, std::span<const Index> outer, std::span<const Index> threads) : task_(running) {
        const Index start = address_of(closure.address);
        launch.closure = {start, start + static_cast<Index>(closure.bytes)};
        launch.outer = outer;
        launch.threads = threads;
        launch.first = machine().history.peek();
        machine().log = {};
    }

    KernelScope(const KernelScope&) = delete;
    KernelScope& operator=(const KernelScope&) = delete;

    ~KernelScope() {
        running = task_;
        task_->set_tick(machine().history.next_tick());
        launch.block = {};
        if (!machine().log.suspicion.empty()) fail([] { return machine().log.suspicion; });
        finish_poisoning();
    }

private:
    Actor* task_;
};

/// Calls `run()` as the actor, whose stack starts here. Returns false if it was abandoned.
template <class Run>
__attribute__((noinline)) bool act(Actor& actor, const Run& run) {
    running = &actor;
    actor.in_kernel = true;
    actor.watch = Watch::everything;
    actor.stack_end = actor.captured = reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa());
    if (_setjmp(actor.exit) != 0) return false; // NOLINT(cert-err52-cpp)
    run();
    return true;
}

/// The threads of the running block. As on a CPU, they become fibers when the first of them waits.
class Crew {
public:
    Crew(const GridLaunch& grid, std::byte* shared)
        : grid_(grid), shared_(shared), count_(static_cast<int>(volume(grid.threads))) {
        for (int thread = 0; thread < count_; ++thread)
            actor(thread).stamp = static_cast<std::uint64_t>(thread) << Record::thread_shift;
    }

    Crew(const Crew&) = delete;
    Crew& operator=(const Crew&) = delete;
    ~Crew() {
        if (team_ != nullptr) team_->release();
    }

    void run_block(Index linear) {
        LaunchLog& log = machine().log;
        const Tick first = machine().history.next_tick();
        launch.block = {.linear = linear, .first = first, .since_barrier = first};
        log.blocks.emplace_back(first, linear);
        log.warp_syncs.clear();
        log.block_fences.clear();
        barrier_.reset();
        opened_ = 0;
        started_ = false;
        for (int thread = 0; thread < count_; ++thread) actor(thread).returned = false;
        for (int thread = 0; thread < count_ && !started_; ++thread) run_thread(thread);
        if (started_) team_->finish();
        check_member_overruns();
    }

    /// `wait(team)` returns when the barrier has opened. `call` tells collectives apart.
    template <class Wait>
    auto meet_block(const void* call, const void* code, const Wait& wait) {
        Actor& self = *running;
        if (grid_.has_phases && !self.between_phases)
            fail([] { return "a barrier inside a phase: " + who_is_running() + " meets it" + here(); });
        const Barrier own{std::exchange(self.file, ""), std::exchange(self.line, 0), call, code, self.thread()};
        if (!barrier_) barrier_ = own;
        if (own.line != barrier_->line || own.call != barrier_->call ||
            (own.file != barrier_->file && std::strcmp(own.file, barrier_->file) != 0))
            fail_unless_suppressed(code, static_cast<std::uint32_t>(barrier_->line), [&] {
                return "threads meet at different barriers: " + who_is_running() + " waits" + own.place() + ", and " +
                       who_has(barrier_->thread) + barrier_->place();
            });
        const auto result = wait(team());
        go_on(self);
        if (self.barriers++ == opened_) {
            ++opened_;
            barrier_.reset();
            check_member_overruns();
            launch.block.since_barrier = self.tick();
            machine().log.warp_syncs.clear();
        }
        return result;
    }

    /// In a collective, whose result needs the values of all.
    void require_all_threads() const {
        for (int thread = 0; thread < count_; ++thread)
            if (actor(thread).returned)
                fail([&] {
                    return "a collective lacks threads: " + who_is_running() + " calls it" + here() + ", but " +
                           who_has(thread) + " has returned";
                });
    }

    void meet_warp(cpu::WarpRequest& request, bool orders_memory) {
        Actor& self = *running;
        const int first = self.thread() / grid_.warp_width * grid_.warp_width;
        const bool source_is_member = request.bytes != 0 && (request.members >> request.source & 1) != 0;
        team().meet_warp(request);
        running = &self;
        if (launch.block.broken) abandon();
        if (request.absent != 0)
            fail([&] {
                return "a warp operation lacks lanes: " + who_is_running() + " waits" + here() + ", but " +
                       who_has(first + __builtin_ctzll(request.absent)) + " makes another call";
            });
        if (source_is_member && (request.present >> request.source & 1) == 0)
            fail([&] {
                return "a warp operation lacks lanes: " + who_is_running() + " shuffles" + here() + " from " +
                       who_has(first + request.source) + ", which has returned";
            });
        std::vector<WarpSync>& syncs = machine().log.warp_syncs;
        launch.has_subtle_order |= orders_memory;
        // The first lane to go on notes it for all.
        if (orders_memory && self.thread() - first == __builtin_ctzll(request.present))
            syncs.push_back({machine().history.next_tick(), first / grid_.warp_width, request.present});
        go_on(self);
    }

    void* post_of(Index thread) const { return team_->post_of(thread); }

private:
    struct Barrier {
        const char* file;
        int line;
        const void* call;
        const void* code;
        int thread;

        std::string place() const {
            void* const frame = const_cast<void*>(code);
            return line > 0 ? " at " + std::string(file) + ":" + std::to_string(line) : at_line({&frame, 1});
        }
    };

    static Actor& actor(int thread) {
        static auto* const all = new Actor[max_threads_per_block];
        return all[thread];
    }

    void run_thread(int thread) {
        Actor& self = actor(thread);
        self.set_tick(machine().history.next_tick());
        self.between_phases = grid_.has_phases;
        self.has_used_atomics = false;
        self.calls_from = Actor::never;
        self.extent = {};
        self.barriers = self.line = 0;
        launch.unchanged_reads = 0;
        self.file = "";
        self.permitted.clear();
        if (!launch.failed) act(self, [&] { grid_.run(grid_.closure.address, launch.block.linear, thread, shared_); });
        self.returned = true;
    }

    cpu::FiberTeam& team() {
        if (std::exchange(started_, true)) return *team_;
        if (team_ == nullptr)
            team_ = &cpu::FiberTeam::acquire(count_, reinterpret_cast<const void*>(running->stack_end));
        const auto run = [](const cpu::BlockJob& job, cpu::FiberTeam&, int thread) {
            static_cast<Crew*>(const_cast<void*>(job.launch))->run_thread(thread);
        };
        team_->begin({run, this, launch.block.linear, shared_, count_, grid_.warp_width, true}, running->thread());
        return *team_;
    }

    static void go_on(Actor& self) {
        running = &self;
        if (launch.block.broken) abandon();
        self.set_tick(machine().history.next_tick());
    }

    const GridLaunch& grid_;
    std::byte* shared_;
    int count_;
    cpu::FiberTeam* team_ = nullptr;
    bool started_ = false;
    /// Where the first thread to arrive waits.
    std::optional<Barrier> barrier_;
    Index opened_ = 0;
};

Crew* crew = nullptr;

} // namespace

void run_elements(const ElementLaunch& elements) noexcept {
    const KernelScope scope(elements.closure, elements.extent, {});
    const Index size = volume(elements.extent);
    // An index's tick is its place in the extent.
    machine().history.next_tick(static_cast<Tick>(size));
    Actor actor;
    in_seeded_order(ceil_div(size, element_block), [&](Index group) {
        const Index last = detail::lesser(size, (group + 1) * element_block);
        for (Index first = group * element_block; first < last && !launch.failed;) {
            actor.set_tick(launch.first + static_cast<Tick>(first) - 1);
            if (act(actor, [&] { elements.run(elements.closure.address, first, last); })) break;
            first = detail::greater(first + 1, static_cast<Index>(actor.tick() - launch.first) + 1);
        }
    });
}

void next_element() noexcept {
    Actor& self = *running;
    self.stamp += Tick{1} << Record::tick_shift;
    self.has_used_atomics = false;
    launch.block.first = self.tick();
    launch.unchanged_reads = 0;
    launch.block.acquired[0] = launch.block.acquired[1] = false;
}

void run_grid(const GridLaunch& grid) noexcept {
    const KernelScope scope(grid.closure, grid.blocks, grid.threads);
    launch.warp_width = grid.warp_width;
    launch.code = reinterpret_cast<const void*>(grid.run);
    Allocation* const shared = grid.shared_bytes > 0 ? arena.allocate(Space::shared, grid.shared_bytes) : nullptr;
    if (grid.shared_bytes > 0 && shared == nullptr) return fail([] { return "no memory is left for shared memory"; });
    if (shared != nullptr) grid.list_arrays(shared->data);
    Crew threads(grid, shared == nullptr ? nullptr : shared->data);
    crew = &threads;
    in_seeded_order(volume(grid.blocks), [&](Index block) {
        if (shared != nullptr) arena.forget_accesses(*shared);
        threads.run_block(block);
    });
    crew = nullptr;
    if (shared != nullptr) arena.deallocate(*shared);
}

void enter_phase(const void* captured) noexcept {
    Actor& self = *running;
    if (!self.between_phases)
        fail([] { return "a phase inside a phase: " + who_is_running() + " starts it" + here(); });
    self.between_phases = false;
    self.captured = reinterpret_cast<std::uintptr_t>(captured);
}

void leave_phase() noexcept {
    Actor& self = *running;
    self.between_phases = true;
    self.captured = self.stack_end;
    self.permitted.clear();
}

void permit(const void* local, std::size_t bytes) noexcept {
    std::vector<detail::ByteRange>& permitted = running->permitted;
    const Index start = address_of(local);
    if (std::ranges::find(permitted, start, &detail::ByteRange::begin) == permitted.end())
        permitted.push_back({start, start + static_cast<Index>(bytes)});
}

void begin_calls(Calls kind, std::span<const Index> extent) noexcept {
    Actor& self = *running;
    self.set_tick(machine().history.next_tick(), kind == Calls::of_any_thread);
    self.calls_from = kind == Calls::in_order ? Actor::never : self.tick();
    self.extent = extent;
}

void next_call(Index linear) noexcept {
    Actor& self = *running;
    if (self.calls_from != Actor::never)
        self.set_tick(machine().history.next_tick(), (self.stamp & Record::anonymous) != 0);
    self.call = linear;
    launch.unchanged_reads = 0;
}

void end_calls() noexcept {
    Actor& self = *running;
    self.set_tick(machine().history.next_tick());
    self.calls_from = Actor::never;
    self.extent = {};
}

void note_barrier(const char* file, int line) noexcept {
    if (running == nullptr) return;
    running->file = file;
    running->line = line;
}

void sync_block() noexcept {
    crew->meet_block(nullptr, __builtin_return_address(0), [](cpu::FiberTeam& team) {
        team.sync_block();
        return true;
    });
}

void meet_warp(cpu::WarpRequest& request, bool orders_memory) noexcept { crew->meet_warp(request, orders_memory); }

int Fibers::sync_block_and_count(bool holds) noexcept {
    return crew->meet_block(crew, __builtin_return_address(0),
                            [&](cpu::FiberTeam& team) { return team.sync_block_and_count(holds); });
}

bool Fibers::sync_block_and_post(void* post, const void* call) noexcept {
    const Tick before = launch.block.since_barrier;
    bool is_first = false;
    const bool works = crew->meet_block(call, __builtin_return_address(0), [&](cpu::FiberTeam& team) {
        const bool has_all = team.sync_block_and_post(post, call);
        is_first = launch.block.since_barrier == before;
        return has_all;
    });
    if (is_first && !works) crew->require_all_threads();
    return works;
}

void* Fibers::post_of(Index thread) noexcept { return crew->post_of(thread); }

} // namespace strata::checked
