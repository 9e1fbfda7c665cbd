#include "support/support.hpp"

#include <strata/tools/papi.hpp>

TEST_CASE("PAPI refuses an event that it cannot count", "[papi_errors]") {
    REQUIRE_ERROR(strata::PapiCounters({"NO_SUCH_EVENT"}), "PAPI cannot count with");
}

TEST_CASE("PAPI counts the instructions of each kernel", "[papi]") {
    const std::string refusal = test::error_of([] { const strata::PapiCounters trial({"PAPI_TOT_INS"}); });
    if (refusal != "no error") test::skip(refusal.c_str());
    const strata::PapiCounters counters({"PAPI_TOT_INS"});
    const strata::Queue<strata::Serial> queue;
    auto values = queue.upload(test::repeated(1 << 24, 0));
    queue.for_elements(1 << 20, strata::named("small", test::Increment{}), values);
    queue.for_elements(1 << 24, strata::named("large", test::Increment{}), values);
    REQUIRE(counters.totals().at("small")[0] > 1 << 14);
    REQUIRE(counters.totals().at("large")[0] > 10 * counters.totals().at("small")[0]);
}
