// The executable and its libraries share pools and queues. TEST_MODULE names the library to load.
#include "process/module.hpp"
#include "support/support.hpp"

#include <dlfcn.h>

namespace {

struct ModuleFunctions {
    decltype(&enqueue_delayed_read) enqueue_read;
    decltype(&finish_work) finish;
    decltype(&fail_check) fail;
};

struct CallFunction {
    void operator()(Index /*i*/, void (*function)()) const { function(); }
};

void check_shared_state(const ModuleFunctions& module) {
    const Queue queue;
    int result = 0;
    {
        const auto first = queue.upload(test::repeated(1000, 1));
        module.enqueue_read(first.data(), &result);
    }
    const auto second = queue.upload(test::repeated(1000, 2));
    module.finish();
    REQUIRE(result == 1);

    queue.for_elements(1, CallFunction{}, module.fail);
    REQUIRE_ERROR(queue.wait(), "CallFunction", "failed in the module");
}

} // namespace

TEST_CASE("memory that a linked library still reads is not reused", "[.linked]") {
    check_shared_state({enqueue_delayed_read, finish_work, fail_check});
}

TEST_CASE("memory that a loaded library still reads is not reused, and the pool survives dlclose", "[.loaded]") {
    for (int round = 0; round < 2; ++round) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread sets variables
        void* const library = dlopen(std::getenv("TEST_MODULE"), RTLD_NOW | RTLD_LOCAL);
        REQUIRE(library != nullptr);
        check_shared_state({reinterpret_cast<decltype(&enqueue_delayed_read)>(dlsym(library, "enqueue_delayed_read")),
                            reinterpret_cast<decltype(&finish_work)>(dlsym(library, "finish_work")),
                            reinterpret_cast<decltype(&fail_check)>(dlsym(library, "fail_check"))});
        REQUIRE(dlclose(library) == 0);
        const Queue queue;
        REQUIRE(strata::reduce(queue, queue.upload(test::repeated(1 << 20, 1))) == 1 << 20);
        queue.device().pool().trim();
    }
}
