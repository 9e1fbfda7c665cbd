// Requests of the form copy in, compute, copy out, which overlap while the caller goes on.
#pragma once

#include <strata/multi/request_threads.hpp>
#include <strata/multi/transfer.hpp>

#include <future>
#include <memory>
#include <tuple>

namespace strata {

struct PipelineOptions {
    /// Requests in flight on a GPU, one on each queue, which has a sleeping host thread. A CPU takes one at a time.
    int queues = 8;
    /// The device memory that the arrays of those requests may take; zero for half of what is free.
    Index device_bytes = 0;
    /// What the arrays of one piece take together in submit_in_pieces.
    Index piece_bytes = Index{16} << 20;
};

/// Requests are independent and finish in any order. Any thread may submit. The pipeline's end waits for them.
template <Backend Acc>
class Pipeline {
public:
    explicit Pipeline(Device<Acc> device = Device<Acc>(), PipelineOptions options = {})
        : piece_bytes_(checked(options).piece_bytes),
          threads_(device, Acc::is_gpu ? options.queues : 1,
                   options.device_bytes > 0 ? options.device_bytes : device.free_bytes() / 2) {}

    /// Waits for all requests. Throws what a callback threw, or prints it if another exception is under way.
    ~Pipeline() noexcept(false) {
        const std::exception_ptr failure = threads_.drain();
        if (!failure) return;
        if (std::uncaught_exceptions() == exception_count_) std::rethrow_exception(failure);
        detail::print_unreported("a pipeline", failure);
    }

    /// Calls `work(queue, args...)` on another thread. An argument marked with `reads`, `writes` or `updates` arrives
    /// as a view on the device, and any other as a copy. The future throws the request's own failure; the arrays that
    /// it writes are then unspecified.
    template <class Work, class... Args>
    std::future<void> submit(Work work, Args... args) {
        const auto outcome = std::make_shared<Outcome>(1);
        submit_then([outcome](std::exception_ptr failure) { outcome->report(0, failure); }, work, args...);
        return outcome->promise.get_future();
    }

    /// The same, but that thread calls `callback(failure)` at the end, with null for success.
    template <std::invocable<std::exception_ptr> Callback, class Work, class... Args>
    void submit_then(Callback callback, Work work, Args... args) {
        static_assert(((detail::is_host_array<Args> || !detail::HostContainer<Args>) && ...),
                      "strata: mark a host array with reads, writes or updates.");
        const auto run = [work, args...](const Queue<Acc>& queue) {
            std::tuple<detail::Transfer<Acc, Args>...> transfers{detail::Transfer<Acc, Args>(queue, args)...};
            std::apply(
                [&](auto&... transfer) {
                    work(queue, transfer.on_device()...);
                    (transfer.start_return(queue), ...);
                    queue.wait(Waiting::asleep);
                    (transfer.finish_return(), ...);
                },
                transfers);
        };
        threads_.push({(Index{0} + ... + detail::Transfer<Acc, Args>::bytes(args)), run, std::move(callback)});
    }

    /// Cuts the host arrays along their first dimension, and makes a request of each piece: `work(queue, first,
    /// args...)`, where the views start at zero and `first` is their place in the whole. The future is ready when all
    /// pieces are, and throws the failure of the first that failed.
    template <class Work, class... Args>
    std::future<void> submit_in_pieces(Work work, Args... args) {
        static_assert((detail::is_host_array<Args> || ...), "strata: mark a host array with reads, writes or updates.");
        Index rows = -1;
        (require_rows(args, rows), ...);
        const Index row_bytes = (Index{0} + ... + detail::Transfer<Acc, Args>::bytes(args)) / detail::greater(1, rows);
        const Index step = detail::greater(1, piece_bytes_ / detail::greater(1, row_bytes));

        const auto outcome = std::make_shared<Outcome>(ceil_div(rows, step));
        for (Index first = 0; first < rows; first += step)
            submit_then([outcome, first](std::exception_ptr failure) { outcome->report(first, failure); }, work, first,
                        piece_of(args, first, detail::lesser(step, rows - first))...);
        return outcome->promise.get_future();
    }

    /// Returns when all requests and callbacks have finished. Throws what a callback threw.
    void wait() {
        if (threads_.is_own_thread())
            detail::fail("Pipeline::wait", {"a request or a callback cannot wait for itself"});
        if (const std::exception_ptr failure = threads_.drain()) std::rethrow_exception(failure);
    }

private:
    struct Outcome {
        explicit Outcome(Index requests) : left(requests) {
            if (left == 0) promise.set_value();
        }

        void report(Index place, const std::exception_ptr& thrown) {
            const std::lock_guard lock(mutex);
            if (thrown && (!failure || place < failed_at)) failure = thrown, failed_at = place;
            if (--left > 0) return;
            if (failure) promise.set_exception(std::move(failure));
            else promise.set_value();
        }

        std::promise<void> promise;
        std::mutex mutex;
        Index left;
        Index failed_at = 0;
        std::exception_ptr failure;
    };

    static PipelineOptions checked(PipelineOptions options) {
        if (options.queues < 1 || options.queues > 256)
            detail::fail("Pipeline", {"there can be from 1 to 256 queues, not ", options.queues});
        if (options.device_bytes < 0 || options.piece_bytes < 1)
            detail::fail("Pipeline",
                         {"the sizes ", options.device_bytes, " and ", options.piece_bytes, " must be positive"});
        return options;
    }

    template <class Arg>
    static void require_rows(const Arg& arg, Index& rows) {
        if constexpr (detail::is_host_array<Arg>) {
            if (rows >= 0 && rows != arg.view.extent(0))
                detail::fail("submit_in_pieces", {"the first extents ", rows, " and ", arg.view.extent(0), " differ"});
            rows = arg.view.extent(0);
        }
    }

    template <class Arg>
    static Arg piece_of(const Arg& arg, Index first, Index rows) {
        if constexpr (detail::is_host_array<Arg>) {
            auto corner = detail::to_vec(arg.view.lower());
            auto extent = detail::to_vec(arg.view.extent());
            corner[0] += first;
            extent[0] = rows;
            return {arg.view.sub(detail::to_coord(corner), detail::to_coord(extent))};
        } else {
            return arg;
        }
    }

    int exception_count_ = std::uncaught_exceptions();
    Index piece_bytes_;
    detail::RequestThreads<Acc> threads_;
};

} // namespace strata
