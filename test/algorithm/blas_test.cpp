#include "support/support.hpp"

#include <strata/blas.hpp>
#include <strata/runtime.hpp>

namespace {

template <class T>
void multiply_at_random(const Queue& queue) {
    test::Random random(55);
    for (int round = 0; round < 24; ++round) {
        const Index m = random.between(1, 70);
        const Index n = random.between(1, 70);
        const Index k = round == 5 ? 0 : random.between(1, 70);
        const strata::GemmOptions<T> options{2, static_cast<T>(round % 3), round % 2 == 1, round / 2 % 2 == 1};
        std::vector<T> hosts[3];
        strata::Buffer<Acc, T, 2> devices[3];
        const Vec<2> extents[] = {
            options.transpose_a ? Vec{k, m} : Vec{m, k}, options.transpose_b ? Vec{n, k} : Vec{k, n}, {m, n}};
        for (int which = 0; which < 3; ++which) {
            hosts[which] = random.values<T>(extents[which].product(), -1, 1);
            devices[which] = queue.alloc<T>(extents[which], round < 12 ? strata::Rows::dense : strata::Rows::pitched);
            queue.copy(hosts[which], devices[which]);
        }
        const auto multiply = [&](const Queue& same) {
            strata::gemm(same, devices[0], devices[1], devices[2], options);
        };
        if (round % 5 == 1) strata::Graph(queue, multiply).replay();
        else multiply(queue);

        std::vector<T> result = queue.download(devices[2]);
        const auto at = [&](int which, bool turned, Index i, Index j) {
            return static_cast<double>(View(hosts[which].data(), extents[which])[turned ? Vec{j, i} : Vec{i, j}]);
        };
        const auto is_right = [&](Index i) {
            double sum = static_cast<double>(options.beta) * at(2, false, i / n, i % n);
            for (Index l = 0; l < k; ++l)
                sum += 2 * at(0, options.transpose_a, i / n, l) * at(1, options.transpose_b, l, i % n);
            return std::abs(static_cast<double>(test::indexed(result)[i]) - sum) < (sizeof(T) == 4 ? 3e-5 : 1e-12);
        };
        REQUIRE(test::first_wrong(m * n, is_right) == -1);
    }
}

} // namespace

TEST_CASE("gemm agrees with three loops, directly and in a graph", "[blas]") {
    const Queue queue = test::each_queue();
    multiply_at_random<float>(queue);
    multiply_at_random<double>(queue);
}

TEST_CASE("gemm refuses extents that do not fit, and overlap", "[blas]") {
    const Queue queue;
    auto square = queue.alloc<float>(Vec{3, 3});
    auto wide = queue.alloc<float>(Vec{2, 3});
    REQUIRE_ERROR(strata::gemm(queue, square, wide, square), "{3, 3}", "{2, 3}");
    REQUIRE_ERROR(strata::gemm(queue, wide, square, wide), "overlaps");
}
