#include "support/support.hpp"

#include <sys/wait.h>
#include <unistd.h>

namespace {

Index count_odd_indices(const Queue& queue) {
    return strata::transform_reduce(queue, 1 << 22, strata::Sum{}, [](Index i) { return i & 1; });
}

/// The wait status of a child that calls `succeeds`. Zero means true.
template <class Function>
int run_in_child(const Function& succeeds) {
    if (fork() == 0) {
        alarm(20);
        _exit(succeeds() ? 0 : 1);
    }
    int status = -1;
    wait(&status);
    return status;
}

} // namespace

TEST_CASE("after fork, a launch gives its result", "[.fork]") {
    const Queue queue;
    REQUIRE(count_odd_indices(queue) == 1 << 21);
    REQUIRE(run_in_child([&] { return count_odd_indices(queue) == 1 << 21; }) == 0);
    REQUIRE(run_in_child([] { return count_odd_indices(test::async_queue()) == 1 << 21; }) == 0);
    REQUIRE(count_odd_indices(queue) == 1 << 21);
}

TEST_CASE("after fork, a queue whose thread stayed in the parent throws", "[.fork]") {
    const Queue queue = test::async_queue();
    auto values = queue.upload(test::repeated(100, 1));
    test::Gate gate(queue);
    const auto event = queue.record();
    REQUIRE(run_in_child([&] {
                values = {};
                return test::error_of([&] { count_odd_indices(queue); }).contains("before fork") &&
                       test::error_of([&] { event.wait(); }).contains("before fork") &&
                       count_odd_indices(Queue()) == 1 << 21;
            }) == 0);
}
