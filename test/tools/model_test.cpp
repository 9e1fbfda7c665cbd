#include "tools/support.hpp"

using strata::Machine;
using strata::Model;
using strata::Resource;

TEST_CASE("a model names its limit, and composes", "[model]") {
    const Machine machine{.memory_bandwidth = 100,
                          .cache_bandwidth = 400,
                          .cache_bytes = 200,
                          .flop_rate = 1000,
                          .double_flop_rate = 250,
                          .launch_seconds = 0.25,
                          .bus_bandwidth = 10,
                          .message_seconds = 2,
                          .network_bandwidth = 5};
    const Model stream({.bytes = 800, .flops = 1000});
    const Model compute({.bytes = 300, .flops = 2000, .double_flops = 500});
    const auto is = [&](const Model& model, double seconds, Resource limit) {
        return model.on(machine).seconds() == seconds && model.on(machine).limit() == limit;
    };
    REQUIRE(is(stream, 8.25, Resource::memory));
    REQUIRE(is(compute, 4.25, Resource::arithmetic));
    REQUIRE(is(Model({.bytes = 200}), 0.75, Resource::cache));
    REQUIRE(is(stream + 3 * compute, 21, Resource::arithmetic));
    REQUIRE(is(overlapped(stream, Model::transfer(100)) + Model(), 10.25, Resource::bus));
    REQUIRE(is(2 * Model::message(5), 6, Resource::latency));

    const auto sweep =
        predict_each(machine, std::array{20.0, 2000.0}, [](double bytes) { return strata::Cost{bytes}; });
    REQUIRE(sweep.at(0).limit() == Resource::launches);
    REQUIRE(sweep.at(1).limit() == Resource::memory);
    REQUIRE_ERROR(compute.on({.memory_bandwidth = 1, .flop_rate = 1}), "has no double_flop_rate");
}

TEST_CASE("a machine's file reads as people write it", "[model]") {
    const test::Folder folder;
    const auto read = [&](const std::string& text) { return Machine::read(folder.write("machine", text)); };
    const Machine written = read("\xef\xbb\xbf# mine\r\n\r\n\tmemory_bandwidth=3e12 # HBM\r\nflop_rate = 7");
    REQUIRE(written.memory_bandwidth == 3e12);
    REQUIRE(read(written.text()).flop_rate == 7);
    REQUIRE_ERROR(read("\nmemory = 1"), "machine:2", "'memory' is no key");
    for (const char* value : {"", "= fast", "= 3 GB/s", "= -1", "= 1,5"})
        REQUIRE_ERROR(read(std::string("flop_rate ") + value), "machine:1", "one number");
    REQUIRE_ERROR(read("# mine\rflop_rate = 7\r"), "machine:1", "bare CR");
    REQUIRE_ERROR(read("version = 2"), "must be 1");
    REQUIRE_ERROR(Machine::read(folder / "absent"), "cannot read");
}
