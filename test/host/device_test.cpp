#include "support/support.hpp"

using Device = strata::Device<Acc>;

TEST_CASE("devices are enumerated with their properties", "[device]") {
    REQUIRE(Device::count() >= 1);
    REQUIRE(Device::why_unavailable().empty());
    REQUIRE(std::ssize(Device::all()) == Device::count());
    for (const Device device : Device::all()) {
        const strata::DeviceProperties properties = device.properties();
        REQUIRE_FALSE(properties.name.empty());
        REQUIRE(properties.processors >= 1);
        REQUIRE(properties.max_threads_per_block == 1024);
        REQUIRE(properties.max_shared_bytes >= 48 * 1024);
        REQUIRE((properties.warp_width == 32 || properties.warp_width == 64));
        REQUIRE(device.free_bytes() <= properties.memory_bytes);
        REQUIRE(Queue(device).device() == device);
    }
    REQUIRE_ERROR(Device(Device::count()), "no device " + std::to_string(Device::count()), Acc::name);
    REQUIRE_ERROR(Device(-1), "no device -1");
}
