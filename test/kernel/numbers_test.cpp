// Complex numbers, 16-bit floats, bit operations and random numbers.
#include "support/support.hpp"

#include <bit>
#include <complex>

namespace {

using strata::Complex;

// Of the variables z and w.
#define COMPLEX_FORMULAS z *w - 1.5, z / w, 1.5 / z + conj(w), exp(z), log(z), sqrt(z), pow(z, 1.5), sin(z), cos(z)

struct ComplexFormulas {
    STRATA_FN void operator()(auto i, View<const double, 2> in, View<double, 2> out) const {
        const Complex z{in(0, i), in(1, i)};
        const Complex w{in(2, i), in(3, i)};
        Index row = 0;
        const decltype(z) results[] = {COMPLEX_FORMULAS};
        for (const auto& result : results) {
            out(row++, i) = result.real;
            out(row++, i) = result.imag;
        }
    }
};

struct Convert {
    template <class From, class To>
    STRATA_FN void operator()(auto i, View<const From> from, View<To> to) const {
        to[i] = strata::convert<To>(from[i]);
    }
};

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values, bool packs) {
    const Queue queue;
    const auto from = queue.upload(values);
    auto to = queue.alloc<To>(from.size());
    if (packs) strata::for_packs<float>(queue, from.size(), Convert{}, from, to);
    else queue.for_elements(from.size(), Convert{}, from, to);
    return queue.download(to);
}

/// The value of a positive 16-bit float, from its definition. Infinity counts as the next power of two.
double decode(int bits, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const int exponent = bits >> fraction_bits;
    const int fraction = (bits & ((1 << fraction_bits) - 1)) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
}

struct BitOperations {
    template <class T>
    STRATA_FN void operator()(auto i, View<const T> values, View<T, 2> out) const {
        const auto x = values[i];
        out(0, i) = strata::popcount(x);
        out(1, i) = strata::countl_zero(x);
        out(2, i) = strata::countr_zero(x);
        out(3, i) = strata::rotr(x, 67);
        out(4, i) = strata::reverse_bits(x);
        out(5, i) = strata::byteswap(x);
        out(6, i) = strata::multiply_high(x, strata::rotl(x, 1));
    }
};

struct PhiloxOf {
    STRATA_FN void operator()(Index /*i*/, std::uint64_t key, View<std::uint32_t> words) const {
        const auto block = strata::philox<std::uint32_t>({words[0], words[1], words[2], words[3]}, key);
        words[0] = block.w0, words[1] = block.w1, words[2] = block.w2, words[3] = block.w3;
    }
};

struct Draw {
    STRATA_FN void operator()(auto i, std::uint64_t seed, View<std::uint32_t> bits, View<double, 2> out) const {
        strata::Random random(seed, i, 7);
        out(0, i) = strata::convert<double>(random.uniform());
        out(1, i) = random.template uniform<double>();
        const auto pair = random.normal_pair();
        out(2, i) = strata::convert<double>(pair.first);
        out(3, i) = strata::convert<double>(pair.second);
        bits[i] = random.bits();
        out(4, i) = random.template normal<double>();
    }
};

/// Kolmogorov's statistic, which exceeds 2 once in 1,500 samples of the right distribution.
template <class Distribution>
double distance_from(View<double> sample, const Distribution& cumulative) {
    std::sort(sample.begin(), sample.end());
    const auto count = static_cast<double>(sample.size());
    double worst = 0;
    for (Index i = 0; i < sample.size(); ++i)
        worst = std::max(worst, std::abs(cumulative(sample[i]) - (static_cast<double>(i) + 0.5) / count));
    return worst * std::sqrt(count);
}

} // namespace

TEST_CASE("complex arithmetic agrees with std::complex", "[numbers]") {
    const Queue queue;
    constexpr Index size = 1001;
    auto values = test::Random(32).values<double>(4 * size, -3, 3);
    const auto in = queue.upload(values, Vec{4, size});
    auto out = queue.alloc<double>(Vec{18, size});
    if (GENERATE(false, true)) strata::for_packs<double>(queue, size, ComplexFormulas{}, in, out);
    else queue.for_elements(size, ComplexFormulas{}, in, out);
    auto results = queue.download(out);
    const View given(values.data(), in.extent());
    const View got(results.data(), out.extent());
    REQUIRE(test::first_wrong(size, [&](Index i) {
                const std::complex z(given(0, i), given(1, i));
                const std::complex w(given(2, i), given(3, i));
                const std::complex<double> wanted[] = {COMPLEX_FORMULAS};
                return test::first_wrong(9, [&](Index k) {
                           return std::abs(std::complex(got(2 * k, i), got(2 * k + 1, i)) - wanted[k]) <
                                  1e-14 * (1 + std::abs(wanted[k]));
                       }) < 0;
            }) == -1);
}

TEMPLATE_TEST_CASE("16-bit floats convert exactly and round to nearest even", "[numbers]", strata::Half,
                   strata::BFloat16) {
    const bool packs = GENERATE(false, true);
    const int fraction_bits = std::is_same_v<TestType, strata::Half> ? 10 : 7;
    const int infinity = 0x7fff >> fraction_bits << fraction_bits;
    std::vector<TestType> all;
    std::vector<float> exact;
    std::vector<float> floats{HUGE_VALF, 3.4e38F};
    std::vector<double> doubles{HUGE_VAL, 1e300};
    std::vector<int> rounded{infinity, infinity};
    for (int bits = 0; bits < infinity; ++bits) {
        const int sign = bits % 3 == 0 ? 0x8000 : 0;
        const double side = sign != 0 ? -1 : 1;
        all.push_back(std::bit_cast<TestType>(static_cast<std::uint16_t>(bits | sign)));
        exact.push_back(static_cast<float>(side * decode(bits, fraction_bits)));
        const double tie = side * (decode(bits, fraction_bits) + decode(bits + 1, fraction_bits)) / 2;
        const auto near = static_cast<float>(tie);
        floats.insert(floats.end(), {std::nextafter(near, 0.0F), near, std::nextafter(near, near * HUGE_VALF)});
        doubles.insert(doubles.end(), {std::nextafter(tie, 0.0), tie, std::nextafter(tie, 2 * tie)});
        rounded.insert(rounded.end(), {bits | sign, (bits + bits % 2) | sign, (bits + 1) | sign});
    }
    const auto bits_of = [](const std::vector<TestType>& values) {
        std::vector<int> bits(values.size());
        std::ranges::transform(values, bits.begin(), &TestType::bits);
        return bits;
    };
    REQUIRE_SAME(converted<float>(all, packs), exact);
    REQUIRE_SAME(bits_of(converted<TestType>(floats, packs)), rounded);
    REQUIRE_SAME(bits_of(converted<TestType>(doubles, packs)), rounded);
    const auto special = converted<float>(converted<TestType>(std::vector{NAN, -HUGE_VALF}, packs), packs);
    REQUIRE((std::isnan(special[0]) && special[1] == -HUGE_VALF));
}

TEMPLATE_TEST_CASE("bit operations agree with <bit> and with loops", "[numbers]", std::uint8_t, std::uint32_t,
                   std::uint64_t) {
    using T = TestType;
    constexpr int width = 8 * sizeof(T);
    const Queue queue;
    test::Random random(33);
    std::vector<T> values{0, static_cast<T>(-1)};
    while (values.size() < 333)
        values.push_back(static_cast<T>(random.bits() >> random.between(0, 63) << random.between(0, width - 1)));
    const auto in = queue.upload(values);
    auto out = queue.alloc<T>(Vec{7, in.size()});
    if (GENERATE(false, true)) strata::for_packs<T>(queue, in.size(), BitOperations{}, in, out);
    else queue.for_elements(in.size(), BitOperations{}, in, out);
    std::vector<T> expected;
    for (int row = 0; row < 7; ++row) {
        for (const T x : values) {
            std::uint64_t reversed = 0;
            std::uint64_t swapped = 0;
            for (int bit = 0; bit < width; ++bit) {
                reversed |= (std::uint64_t{x} >> bit & 1U) << (width - 1 - bit);
                swapped |= (std::uint64_t{x} >> bit & 1U) << (bit ^ (width - 8));
            }
            const int counts[] = {std::popcount(x), std::countl_zero(x), std::countr_zero(x)};
            const std::uint64_t words[] = {std::rotr(x, 67), reversed, swapped,
                                           static_cast<T>(__uint128_t{x} * std::rotl(x, 1) >> width)};
            expected.push_back(row < 3 ? static_cast<T>(counts[row]) : static_cast<T>(words[row - 3]));
        }
    }
    REQUIRE_SAME(queue.download(out), expected);
}

TEST_CASE("Philox gives the known answers of Random123", "[random]") {
    using Words = std::vector<std::uint32_t>;
    const auto philox = [](const Words& counter, std::uint64_t key) {
        const Queue queue;
        auto words = queue.upload(counter);
        queue.for_elements(1, PhiloxOf{}, key, words);
        return queue.download(words);
    };
    REQUIRE(philox({0, 0, 0, 0}, 0) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
    REQUIRE(philox({~0U, ~0U, ~0U, ~0U}, ~std::uint64_t{0}) == Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
    REQUIRE(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822) ==
            Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("random streams depend on seed, index and step alone, and have the right distributions", "[random]") {
    const Queue queue;
    constexpr Index size = 50'001;
    constexpr std::uint64_t seed = 0x123456789abcdef;
    auto bits = queue.alloc<std::uint32_t>(size);
    auto out = queue.alloc<double>(Vec{5, size});
    if (GENERATE(false, true)) strata::for_packs<float>(queue, size, Draw{}, seed, bits, out);
    else queue.for_elements(size, Draw{}, seed, bits, out);
    auto words = queue.download(bits);
    REQUIRE(test::first_wrong(size, [&](Index i) {
                return test::indexed(words)[i] ==
                       strata::philox<std::uint32_t>({1, 7, static_cast<std::uint32_t>(i), 0}, seed).w1;
            }) == -1);

    auto values = queue.download(out);
    const View samples(values.data(), out.extent());
    double with_partner = 0;
    double with_neighbour = 0;
    for (Index i = 1; i < size; ++i) {
        with_partner += samples(2, i) * samples(3, i);
        with_neighbour += samples(4, i) * samples(4, i - 1);
    }
    REQUIRE(std::max(std::abs(with_partner), std::abs(with_neighbour)) < 4 * std::sqrt(size));
    for (Index row = 0; row < 5; ++row)
        REQUIRE(distance_from(samples.slice(row),
                              [&](double x) { return row < 2 ? x : std::erfc(-x / std::sqrt(2.0)) / 2; }) < 2);
}
