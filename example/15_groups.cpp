// One kernel on two devices, with data that stays on them between launches.
#include <strata/runtime.hpp>

#include <cstdio>

using Acc = strata::Default;
using strata::Index;
using strata::View;

struct Average {
    STRATA_FN void operator()(Index i, Index size, View<const float> in, View<float> out) const {
        out[i] = i == 0 || i + 1 == size ? in[i] : (in[i - 1] + in[i + 1]) / 2;
    }
};

int main() {
    std::vector<float> a(100'000);
    std::vector<float> b(a.size());
    a[50'000] = 1024;

    // [group]
    strata::DeviceGroup group{strata::Device<Acc>(), strata::Device<strata::Serial>()};
    {
        const strata::DataRegion region(group, a, b);
        for (int step = 0; step < 5; ++step) {
            group.for_elements(a.size(), Average{}, std::ssize(a), by_rows(strata::reads(a), 1), strata::writes(b));
            group.for_elements(a.size(), Average{}, std::ssize(a), by_rows(strata::reads(b), 1), strata::writes(a));
        }
    } // The results are in `a`.
    // [group]

    std::printf("%g in the middle; %ld bytes were moved\n", static_cast<double>(a[50'000]), group.bytes_moved());
    return a[50'000] == 252 ? 0 : 1;
}
