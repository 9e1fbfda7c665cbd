// What every test starts from. The conformance suite is built once for each back-end, which is then `Acc`.
#pragma once

#include <strata/strata.hpp>

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

using Acc = strata::Default;
using Queue = strata::Queue<Acc>;
using strata::Coord;
using strata::Grid;
using strata::Index;
using strata::Run;
using strata::Vec;
using strata::View;

namespace test {

/// Ends the process so that CTest reports a skip. Only tests that CTest starts on their own may call this.
[[noreturn]] inline void skip(const char* reason) {
    std::printf("skipped: %s\n", reason);
    std::fflush(stdout);
    std::_Exit(77);
}

/// Runs the calling test once for each way in which the back-end's queues can run.
inline Queue each_queue() {
    if constexpr (Acc::is_gpu) return {};
    else return Queue(GENERATE(Run::on_caller, Run::on_own_thread));
}

inline Queue async_queue() { return Queue(Run::on_own_thread); }

/// The same seed gives the same numbers with every compiler (splitmix64).
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t bits() {
        std::uint64_t z = state_ += 0x9e3779b97f4a7c15U;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
        z = (z ^ z >> 27) * 0x94d049bb133111ebU;
        return z ^ z >> 31;
    }

    /// In [low, high].
    Index between(Index low, Index high) {
        return low + static_cast<Index>(bits() % static_cast<std::uint64_t>(high - low + 1));
    }

    double uniform(double low, double high) { return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53; }

    template <class T>
    std::vector<T> values(Index count, double low = 0, double high = 100) {
        std::vector<T> result(static_cast<std::size_t>(count));
        for (T& value : result) value = static_cast<T>(uniform(low, high));
        return result;
    }

private:
    std::uint64_t state_;
};

template <class T>
std::vector<T> repeated(Index count, T value) {
    return std::vector<T>(static_cast<std::size_t>(count), value);
}

/// A vector indexed like everything else.
template <class T>
View<T> indexed(std::vector<T>& values) {
    return View(values.data(), values.size());
}

/// The first index at which `holds` is false, or -1. Catch2 would print whole vectors.
template <class Holds>
Index first_wrong(Index count, const Holds& holds) {
    for (Index i = 0; i < count; ++i)
        if (!holds(i)) return i;
    return -1;
}

template <class T>
Index first_difference(const std::vector<T>& actual, const std::vector<T>& expected) {
    if (actual.size() != expected.size()) return static_cast<Index>(std::min(actual.size(), expected.size()));
    const auto found = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
    return found == actual.end() ? -1 : found - actual.begin();
}

/// The message of the Error that `action` throws.
template <class Action>
std::string error_of(const Action& action) {
    try {
        action();
    } catch (const strata::Error& error) {
        return error.what();
    }
    return "no error";
}

/// `parts` if the message has them all, and otherwise the message, so that a failed comparison shows it.
inline std::string verdict(const std::string& message, std::initializer_list<std::string> parts) {
    for (const std::string& part : parts)
        if (message.find(part) == std::string::npos) return part + " is missing from: " + message;
    return "ok";
}

/// Holds a queue up until it is opened. It gives way after a while, so that a fault shows as a failure and not a hang.
class Gate {
public:
    explicit Gate(const Queue& queue) {
        queue.host_task([state = open_] {
            const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(20);
            while (!*state && std::chrono::steady_clock::now() < limit)
                std::this_thread::sleep_for(std::chrono::microseconds(100));
        });
    }
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() { open(); }

    void open() { *open_ = true; }

private:
    std::shared_ptr<std::atomic<bool>> open_ = std::make_shared<std::atomic<bool>>(false);
};

inline void pause() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

struct Increment {
    template <class T>
    STRATA_FN void operator()(Index i, View<T> values) const {
        values[i] += 1;
    }
};

} // namespace test

#define REQUIRE_SAME(actual, ...) REQUIRE(test::first_difference(actual, __VA_ARGS__) == -1)
/// `statement` throws an Error whose message has all of the further arguments in it.
#define REQUIRE_ERROR(statement, ...)                                                                                  \
    REQUIRE(test::verdict(test::error_of([&] { static_cast<void>(statement); }), {__VA_ARGS__}) == "ok")
