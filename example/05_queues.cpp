// Two queues that overlap, an event between them, a host task, timing, and an error from a kernel.
#include <strata/strata.hpp>

#include <cstdio>
#include <numeric>

using Acc = strata::Default;
using strata::Index;
using strata::View;

// [check]
struct Invert {
    STRATA_FN void operator()(Index i, View<double> values) const {
        if (strata::check(values[i] != 0, "no value is zero")) values[i] = 1 / values[i];
    }
};
// [check]

int main() {
    // [queues]
    const strata::Queue<Acc> transfer(strata::Run::on_own_thread);
    const strata::Queue<Acc> compute(strata::Run::on_own_thread);
    auto pinned = transfer.alloc_pinned<double>(100'000);
    auto values = compute.alloc<double>(100'000);

    transfer.host_task([host = pinned.view()] { std::iota(host.begin(), host.end(), 1.0); });
    transfer.copy(pinned, values);
    compute.wait_for(transfer.record());

    const strata::Event start = compute.record();
    compute.for_elements(values.size(), Invert{}, values);
    std::printf("the kernel took %.1f us\n", compute.record().seconds_since(start) * 1e6);
    // [queues]
    const bool right = strata::reduce(compute, values, strata::Min{}) == 1e-5;

    // [error]
    compute.fill(values, 0);
    compute.for_elements(values.size(), Invert{}, values);
    try {
        compute.wait();
    } catch (const strata::Error& error) {
        std::puts(error.what()); // strata: Invert: check: no value is zero
        return right ? 0 : 1;
    }
    // [error]
    return 1;
}
