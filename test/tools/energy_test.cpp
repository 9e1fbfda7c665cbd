#include "tools/support.hpp"

namespace {

using Quality = strata::EnergyUse::Quality;

double seconds_now() { return static_cast<double>(strata::PowerLog::now()) * 1e-9; }

strata::EnergyUse use_of(strata::EnergyMeter& meter, const std::string& name) {
    const std::vector<strata::EnergyUse> all = meter.uses();
    const auto found = std::ranges::find(all, name, &strata::EnergyUse::name);
    return found == all.end() ? strata::EnergyUse{} : *found;
}

/// Takes 50 W until `busy` is set, and then 200 W. Its counter wraps after 20 J.
struct FakeDevice {
    std::atomic<double> busy = 1e300;
    double start = seconds_now();

    strata::EnergySensor sensor() {
        const auto read = [this]() -> std::optional<std::uint64_t> {
            const double now = seconds_now();
            return static_cast<std::uint64_t>(1e3 * (50 * (now - start) + 150 * std::max(0.0, now - busy))) % 20'000;
        };
        return {"fake", {{read, 1e-3, 20'000}}};
    }
};

} // namespace

TEST_CASE("regions and kernels get the energy of their time, across wrap-arounds", "[energy]") {
    FakeDevice device;
    const Queue queue = test::async_queue();
    strata::EnergyMeter meter(queue.device(), device.sensor());
    {
        const strata::Region region("idle");
        test::sleep_ms(500);
    }
    device.busy = seconds_now();
    for (int k = 0; k < 100; ++k) queue.host_task([] { test::sleep_ms(5); });
    static_cast<void>(strata::Region("blink"));
    queue.wait();

    const strata::EnergyUse idle = use_of(meter, "idle");
    const strata::EnergyUse tasks = use_of(meter, "host task");
    REQUIRE(idle.quality == Quality::measured);
    REQUIRE(std::abs(idle.watts.value_or(0) - 50) < 5);
    REQUIRE(std::abs(idle.joules.value_or(0) - 50 * idle.seconds) < 3);
    REQUIRE(tasks.calls == 100);
    REQUIRE(tasks.quality == Quality::estimated);
    REQUIRE(std::abs(tasks.watts.value_or(0) - 200) < 15);
    REQUIRE(use_of(meter, "blink").quality == Quality::too_short);
    REQUIRE(!use_of(meter, "blink").joules);
}

TEST_CASE("a missing or stuck sensor is unavailable, and never zero", "[energy]") {
    const test::Folder folder;
    folder.write("stuck/intel-rapl:0/name", "package-0\n");
    folder.write("stuck/intel-rapl:0/energy_uj", "5\n");
    folder.write("locked/intel-rapl:0/name", "package-0\n");
    const std::pair<strata::EnergySensor, const char*> cases[] = {
        {strata::rapl_sensor(folder / "none"), "no RAPL counters"},
        {strata::rapl_sensor(folder / "locked"), "cannot be read"},
        {strata::rapl_sensor(folder / "stuck"), "does not advance"},
        {strata::vendor::nvml_sensor("0000:00:00.0", (folder / "none.so").c_str()), "cannot be loaded"}};
    for (const auto& [sensor, reason] : cases) {
        strata::EnergyMeter meter(strata::Device<Acc>(), sensor);
        static_cast<void>(strata::Region("work"));
        const strata::EnergyUse use = use_of(meter, "work");
        REQUIRE(use.calls == 1);
        REQUIRE(use.quality == Quality::unavailable);
        REQUIRE(!use.joules);
        REQUIRE(test::verdict(meter.why_unavailable(), {reason}) == "ok");
    }
}

TEST_CASE("RAPL counts packages and memory once each", "[energy]") {
    const test::Folder folder;
    const std::pair<std::string, const char*> zones[] = {{"intel-rapl:0", "package-0"},
                                                         {"intel-rapl:0:0", "core"},
                                                         {"intel-rapl:0:1", "dram"},
                                                         {"intel-rapl:1", "psys"},
                                                         {"intel-rapl-mmio:0", "package-0"}};
    for (const auto& [zone, name] : zones) {
        folder.write(zone + "/name", name);
        folder.write(zone + "/energy_uj", "7");
        folder.write(zone + "/max_energy_range_uj", "262143328850");
    }
    const strata::EnergySensor sensor = strata::rapl_sensor(folder / "");
    REQUIRE(sensor.counters.size() == 2);
    REQUIRE(sensor.counters[0].read() == 7);
    REQUIRE(sensor.counters[1].wraps_after == 262143328850);
}
