#include "scaling.hpp"

#include <strata/strata.hpp>

#include <string_view>
#include <vector>

#if !defined(__clang_analyzer__)
static_assert(std::string_view(FROM_FLAGS) == "a, b" && FROM_CXX_TARGET == 2 && std::is_unsigned_v<char>);
#endif

namespace {

struct Triple {
    STRATA_FN void operator()(strata::Index i, strata::View<int> values) const { values[i] *= 3; }
};

} // namespace

std::string get_backend_name() { return strata::Default::name; }

bool is_kernel_correct() {
    // A GPU build is only linked where there is no GPU.
    if (strata::Device<strata::Default>::count() == 0) return strata::NativeGpu<strata::Default>;
    const strata::Queue<strata::Default> queue;
    auto values = queue.upload(std::vector<int>(1000, 1));
    queue.for_elements(values.size(), Triple{}, values);
    return queue.download(values) == std::vector<int>(1000, 3);
}
