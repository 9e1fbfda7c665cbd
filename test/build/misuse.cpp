// Each case must fail to compile, with the one sentence beside its name as the only error from the library.
#include <strata/algorithm.hpp>
#include <strata/particle.hpp>

#include <span>
#include <string>
#include <vector>

using strata::Index;
using strata::View;

struct Anything {
    STRATA_FN void operator()(auto... /*arguments*/) const {}
};

struct Store {
    STRATA_FN void operator()(Index i, View<int> values) const { values[i] = 1; }
};

struct ByValue {
    struct Shared {
        int value;
    };
    STRATA_FN void operator()(auto /*block*/, Shared /*shared*/) const {}
};

struct Initialised {
    struct Shared {
        int value = 0;
    };
    STRATA_FN void operator()(auto /*block*/, Shared& /*shared*/) const {}
};

struct BarrierInPhase {
    STRATA_FN void operator()(auto block) const {
        block.for_threads([](auto thread) { thread.sync_block(); });
    }
};

struct CollectiveInPhase {
    STRATA_FN void operator()(auto block) const {
        block.for_threads([](auto thread) { strata::block_reduce(thread, 1); });
    }
};

struct WarpInPhase {
    STRATA_FN void operator()(auto block) const {
        block.for_threads([](auto thread) { thread.warp().sync(); });
    }
};

struct NarrowWarp : Anything {
    static constexpr int warp_width = 16;
};

struct Atom {
    float mass;
};

struct Gather {
    STRATA_FN void operator()(auto& particle) const { particle.gather(); }
};

int host_only();

struct CallsHost {
    STRATA_FN void operator()(Index i, View<int> values) const {
#if defined(CASE_missing_strata_fn) // GPU: __host__ function
        values[i] = host_only();
#else
        values[i] = 0;
#endif
    }
};

void misuse() {
    const strata::Queue<strata::Default> queue;
    [[maybe_unused]] const strata::Grid<1> grid{1, 1};
    [[maybe_unused]] std::vector<int> vector(1);
    const auto fixed = queue.alloc<int>(1);
    auto buffer = queue.alloc<int>(1);
    [[maybe_unused]] strata::Pack<float, 4> pack = 1;
    [[maybe_unused]] float number = 1;
    queue.for_elements(1, CallsHost{}, buffer);

#if defined(CASE_vector) // cannot take a host container
    queue.for_elements(1, Anything{}, vector);
#elif defined(CASE_span)                // cannot take a host container
    queue.for_threads(grid, Anything{}, std::span(vector));
#elif defined(CASE_argument)            // argument must be trivially copyable
    struct Holder {
        std::string text;
    };
    queue.for_elements(1, Anything{}, Holder{});
#elif defined(CASE_capture)             // members are trivially copyable
    queue.for_elements(1, [vector](Index) {});
#elif defined(CASE_too_large)           // at most 32000 bytes
    queue.for_elements(1, Anything{}, std::array<char, 40000>{});
#elif defined(CASE_const_buffer)        // call operator must be const and take an index
    queue.for_elements(1, Store{}, fixed);
#elif defined(CASE_shared_by_value)     // take shared memory as Shared&
    queue.for_blocks(grid, ByValue{});
#elif defined(CASE_shared_initialised)  // shared memory is never initialised
    queue.for_blocks(grid, Initialised{});
#elif defined(CASE_shared_in_elements)  // an element kernel has no shared memory
    queue.for_elements(1, ByValue{});
#elif defined(CASE_barrier_in_phase)    // a phase cannot hold a barrier
    queue.for_blocks(grid, BarrierInPhase{});
#elif defined(CASE_copy_to_const)       // needs a writable target
    queue.copy(buffer, fixed);
#elif defined(CASE_no_identity)         // has no identity
    static_cast<void>(strata::reduce(queue, buffer, Anything{}));
#elif defined(CASE_collective_in_phase) // a phase cannot hold a collective
    queue.for_blocks(grid, CollectiveInPhase{});
#elif defined(CASE_warp_in_phase)       // a phase has no warps
    queue.for_blocks(grid, WarpInPhase{});
#elif defined(CASE_warp_width)          // a warp has 32 or 64 lanes
    queue.for_threads(grid, NarrowWarp{});
#elif defined(CASE_pack_width)          // a pack has 1, 2, 4
    strata::Pack<float, 3> odd;
#elif defined(CASE_mixed_packs)         // differ in type or in their number of lanes
    pack = pack + strata::Pack<double, 4>(1);
#elif defined(CASE_mask_as_bool)        // a mask has a value for each lane
    if (pack < 1) return;
#elif defined(CASE_half_pack)           // this type only stores values
    static_cast<void>(-strata::convert<strata::Half>(pack));
#elif defined(CASE_math_of_integers)    // takes float, double or packs of them
    static_cast<void>(strata::exp(strata::convert<int>(pack)));
#elif defined(CASE_index_for_packs)     // take its lanes as `auto`
    strata::for_packs<int>(queue, 1, Store{}, buffer);
#elif defined(CASE_atomic_on_const)     // needs one writable integer, float or double
    strata::atomic_add(fixed.view()[0], 1);
#elif defined(CASE_bitwise_atomic)      // a bitwise atomic needs an integer
    strata::atomic_or(number, 1);
#elif defined(CASE_signed_bits)         // bit operations take unsigned integers
    static_cast<void>(strata::popcount(-1));
#elif defined(CASE_printf)              // needs_one_argument_of_the_right_type
    strata::print("%d", Index{1});
#elif defined(CASE_const_output)        // an algorithm needs a writable output
    strata::iota(queue, fixed);
#elif defined(CASE_transform_function)  // take an element of each input
    strata::transform(queue, fixed, buffer, Store{});
#elif defined(CASE_sort_order)          // must be const and take two keys
    strata::sort(queue, buffer, Store{});
#elif defined(CASE_predicate)           // a const predicate that takes an element
    strata::select(queue, fixed, buffer, Store{});
#elif defined(CASE_exact_integers)      // exact_sum takes floats or doubles
    static_cast<void>(strata::exact_sum(queue, fixed));
#elif defined(CASE_float_bins)          // these values are no bin numbers
    strata::histogram(queue, queue.alloc<float>(1), buffer);
#elif defined(CASE_stencil_kernel)      // takes its neighbours as `auto`
    strata::stencil<1>(queue, fixed, buffer, Store{});
#elif defined(CASE_gather_nothing)      // this sweep has no field to gather from
    strata::Species<strata::Default, float, Atom> atoms(queue, {.cells = {4, 4, 4}});
    strata::sweep<1>(atoms, strata::NoField{}, strata::NoField{}, Gather{});
#elif defined(CASE_field_precision)     // a species and its fields must have the same precision
    strata::Species<strata::Default, float, Atom> atoms(queue, {.cells = {4, 4, 4}});
    const strata::Field<strata::Default, double> field(queue, atoms.domain());
    strata::sweep<1>(atoms, strata::gather_from(field), strata::NoField{}, Anything{});
#elif defined(CASE_disabled_backend)    // the Tbb back-end is not enabled
    const strata::Queue<strata::Tbb> other;
#endif
}
