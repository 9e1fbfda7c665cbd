// A trace in the Open Trace Format 2, which Vampir reads. It needs strata_target(<target> WITH otf2).
#pragma once

#include <strata/core/launcher.hpp>
#include <strata/tools/tool.hpp>

#include <otf2/otf2.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace strata {

/// Writes `<directory>/trace.otf2` with all that happens while it lives. Each host thread and each queue is a location.
class Otf2Trace final : public Tool {
public:
    /// Under a launcher with several ranks, each writes to the subdirectory `rank-<number>`. Throws if the directory
    /// cannot be made, or holds a trace already.
    explicit Otf2Trace(std::filesystem::path directory) {
        if (const detail::LauncherInfo launcher = detail::detect_launcher(); launcher.has_several_ranks())
            directory /= "rank-" + std::to_string(launcher.rank);
        std::error_code failure;
        if (std::filesystem::exists(directory / "trace", failure))
            detail::fail("Otf2Trace", {directory.c_str(), " holds a trace already"});
        std::filesystem::create_directories(directory, failure);
        if (failure)
            detail::fail("Otf2Trace", {"cannot write to ", directory.c_str(), ": ", failure.message().c_str()});
        archive_ = OTF2_Archive_Open(directory.c_str(), "trace", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                     OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
        static constexpr OTF2_FlushCallbacks flushing{
            [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
        if (archive_ == nullptr || OTF2_Archive_SetFlushCallbacks(archive_, &flushing, nullptr) != OTF2_SUCCESS ||
            OTF2_Archive_SetSerialCollectiveCallbacks(archive_) != OTF2_SUCCESS ||
            OTF2_Archive_OpenEvtFiles(archive_) != OTF2_SUCCESS) {
            OTF2_Archive_Close(archive_);
            detail::fail("Otf2Trace", {"cannot write to ", directory.c_str()});
        }
        attach(Needs::times);
    }

    ~Otf2Trace() override {
        detach();
        const OTF2_TimeStamp end = now();
        for (auto& [key, location] : locations_) {
            while (!location.open.empty()) leave(location, end);
            note(OTF2_EvtWriter_GetNumberOfEvents(location.writer, &location.events));
            note(OTF2_Archive_CloseEvtWriter(archive_, location.writer));
        }
        note(OTF2_Archive_CloseEvtFiles(archive_));
        note(OTF2_Archive_OpenDefFiles(archive_));
        for (const auto& [key, location] : locations_)
            note(OTF2_Archive_CloseDefWriter(archive_, OTF2_Archive_GetDefWriter(archive_, location.id)));
        note(OTF2_Archive_CloseDefFiles(archive_));
        write_definitions(end);
        note(OTF2_Archive_Close(archive_));
        if (status_ != OTF2_SUCCESS)
            std::fprintf(stderr, "strata: the OTF2 trace is incomplete: %s\n", OTF2_Error_GetDescription(status_));
    }

    void begin(const Activity& activity) noexcept override { enter(own_thread(), activity, now()); }
    void end(const Activity& /*activity*/) noexcept override { leave(own_thread(), now()); }

    void timed(const Span& span) noexcept override {
        const Activity& activity = span.activity;
        if (!activity.is_work()) return;
        Location& queue = location_of(true, activity.queue_number, [&] {
            return std::string(activity.backend) + " " + std::to_string(activity.device) + ", queue " +
                   std::to_string(activity.queue_number);
        });
        enter(queue, activity, static_cast<OTF2_TimeStamp>(span.begin));
        leave(queue, static_cast<OTF2_TimeStamp>(span.end));
    }

private:
    struct Location {
        OTF2_LocationRef id;
        std::string name;
        OTF2_EvtWriter* writer;
        /// Times may not fall.
        OTF2_TimeStamp last;
        std::vector<OTF2_RegionRef> open{};
        std::uint64_t events = 0;
    };

    static OTF2_TimeStamp now() { return static_cast<OTF2_TimeStamp>(detail::nanoseconds()); }

    void note(OTF2_ErrorCode status) {
        if (status_ == OTF2_SUCCESS) status_ = status;
    }

    template <class MakeName>
    Location& location_of(bool is_queue, int number, const MakeName& make_name) {
        const auto found = locations_.find({is_queue, number});
        if (found != locations_.end()) return found->second;
        const OTF2_LocationRef id = locations_.size();
        return locations_[{is_queue, number}] = {id, make_name(), OTF2_Archive_GetEvtWriter(archive_, id), start_};
    }

    Location& own_thread() {
        const int thread = detail::get_thread_id();
        return location_of(false, thread, [thread] { return "thread " + std::to_string(thread); });
    }

    void enter(Location& location, const Activity& activity, OTF2_TimeStamp time) {
        const auto next = static_cast<OTF2_RegionRef>(regions_.size());
        location.open.push_back(regions_.try_emplace(std::string(activity.name.text()), next).first->second);
        note(OTF2_EvtWriter_Enter(location.writer, nullptr, location.last = std::max(location.last, time),
                                  location.open.back()));
    }

    /// Does nothing for a region that began before the trace.
    void leave(Location& location, OTF2_TimeStamp time) {
        if (location.open.empty()) return;
        note(OTF2_EvtWriter_Leave(location.writer, nullptr, location.last = std::max(location.last, time),
                                  location.open.back()));
        location.open.pop_back();
    }

    void write_definitions(OTF2_TimeStamp end) {
        OTF2_GlobalDefWriter* const writer = OTF2_Archive_GetGlobalDefWriter(archive_);
        OTF2_StringRef strings = 0;
        const auto text = [&](const std::string& value) {
            note(OTF2_GlobalDefWriter_WriteString(writer, strings, value.c_str()));
            return strings++;
        };
        for (const auto& [key, location] : locations_) end = std::max(end, location.last);
        note(OTF2_GlobalDefWriter_WriteClockProperties(writer, 1'000'000'000, start_, end - start_ + 1,
                                                       OTF2_UNDEFINED_TIMESTAMP));
        const OTF2_StringRef none = text("");
        // Readers want each kind of definition in the order of its numbers.
        std::map<OTF2_RegionRef, std::string> names;
        for (const auto& [name, id] : regions_) names[id] = name;
        for (const auto& [id, name] : names) {
            const OTF2_StringRef own = text(name);
            note(OTF2_GlobalDefWriter_WriteRegion(writer, id, own, own, none, OTF2_REGION_ROLE_FUNCTION,
                                                  OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE, none, 0, 0));
        }
        const OTF2_StringRef node = text("node");
        note(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, node, node, OTF2_UNDEFINED_SYSTEM_TREE_NODE));
        note(OTF2_GlobalDefWriter_WriteLocationGroup(writer, 0, text("host"), OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                     OTF2_UNDEFINED_LOCATION_GROUP));
        note(OTF2_GlobalDefWriter_WriteLocationGroup(writer, 1, text("queues"), OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 0,
                                                     0));
        for (OTF2_LocationRef id = 0; id < locations_.size(); ++id)
            for (const auto& [key, location] : locations_)
                if (location.id == id)
                    note(OTF2_GlobalDefWriter_WriteLocation(writer, id, text(location.name),
                                                            key.first ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                                                      : OTF2_LOCATION_TYPE_CPU_THREAD,
                                                            location.events, key.first ? 1 : 0));
    }

    OTF2_Archive* archive_;
    OTF2_ErrorCode status_ = OTF2_SUCCESS;
    const OTF2_TimeStamp start_ = now();
    /// By whether it is a queue, and its number.
    std::map<std::pair<bool, int>, Location> locations_;
    std::map<std::string, OTF2_RegionRef> regions_;
};

} // namespace strata
