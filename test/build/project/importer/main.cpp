#include <scaling.hpp>

// A PUBLIC library passes its default back-end on.
#if defined(STRATA_DEFAULT_BACKEND)
#include <strata/strata.hpp>
#endif

int main() {
#if defined(STRATA_DEFAULT_BACKEND)
    if (get_backend_name() != strata::Default::name) return 2;
#endif
    return is_kernel_correct() && get_host_only_value() == 3 ? 0 : 1;
}
