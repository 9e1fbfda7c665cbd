#include "support/support.hpp"

#include <version>

#if defined(__cpp_lib_mdspan)
#include <mdspan>
namespace md = std;
#elif __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
namespace md = cuda::std;
#else
#define NO_MDSPAN
#endif

TEST_CASE("views convert to and from mdspan", "[.mdspan]") {
#if defined(NO_MDSPAN)
    test::skip("neither the standard library nor a CUDA toolkit provides mdspan");
#else
    std::vector<int> values(30);
    std::iota(values.begin(), values.end(), 0);
    using Dense = md::mdspan<int, md::dextents<int, 2>>;
    using Strided = md::mdspan<const int, md::dextents<std::size_t, 2>, md::layout_stride>;

    const View all{Dense(values.data(), 5, 6)};
    REQUIRE(all.extent() == Vec{5, 6});
    REQUIRE(all(2, 3) == 15);
    REQUIRE(all.mdspan<Dense>().mapping()(4, 5) == 29);

    const auto part = all.sub({1, 2}, {3, 2}).mdspan<Strided>();
    REQUIRE(part.data_handle()[part.mapping()(2, 1)] == 21);
    REQUIRE(View(part)(2, 1) == 21);

    REQUIRE_ERROR(all.sub({1, 2}, {3, 2}).mdspan<Dense>(), "cannot hold");
    REQUIRE_ERROR(View(md::mdspan<int, md::dextents<int, 2>, md::layout_left>(values.data(), 5, 6)), "not row-major");
    using Narrow = md::mdspan<int, md::dextents<signed char, 2>>;
    std::vector<int> many(400);
    REQUIRE_ERROR(View(many.data(), Vec{20, 20}).mdspan<Narrow>(), "400", "index type");
#endif
}
