// The exchange of an array's faces as one writes it by hand: packing loops and persistent requests.
#pragma once

#include <strata/multi/decomposition.hpp>

#include <mpi.h>

namespace bench::twin {

class Halo {
public:
    template <int N>
    Halo(double* array, const strata::Decomposition<N>& parts, long width) : array_(array) {
        for (int d = 0; d < N; ++d) padded_[3 - N + d] = parts.extent()[d] + 2 * width;
        for (int d = 0; d < N; ++d) {
            for (const int side : {-1, 1}) {
                Face& face = faces_.emplace_back();
                for (int k = 0; k < N; ++k) {
                    const long own = parts.extent()[k];
                    face.extent[3 - N + k] = k == d ? width : own;
                    face.edge[3 - N + k] = k == d && side > 0 ? own : width;
                    face.guard[3 - N + k] = k != d ? width : side > 0 ? own + width : 0;
                }
                const auto count = static_cast<int>(face.extent[0] * face.extent[1] * face.extent[2]);
                face.out.resize(static_cast<std::size_t>(count));
                face.in.resize(face.out.size());
                if (parts.grid()[d] == 1) continue;
                face.is_remote = true;
                const int other = parts.neighbour(strata::Vec<N>::unit(d) * long{side}).value_or(MPI_PROC_NULL);
                MPI_Recv_init(face.in.data(), count, MPI_DOUBLE, other, 2 * d + (side < 0 ? 1 : 0), MPI_COMM_WORLD,
                              &requests_.emplace_back());
                MPI_Send_init(face.out.data(), count, MPI_DOUBLE, other, 2 * d + (side > 0 ? 1 : 0), MPI_COMM_WORLD,
                              &requests_.emplace_back());
            }
        }
    }

    Halo(const Halo&) = delete;
    Halo& operator=(const Halo&) = delete;
    ~Halo() {
        for (MPI_Request& request : requests_) MPI_Request_free(&request);
    }

    void exchange() {
        for (Face& face : faces_)
            for_box(face.edge, face.extent, face.out.data(), [](double& cell, double& sent) { sent = cell; });
        MPI_Startall(static_cast<int>(requests_.size()), requests_.data());
        MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
        for (std::size_t k = 0; k < faces_.size(); ++k)
            for_box(faces_[k].guard, faces_[k].extent,
                    faces_[k].is_remote ? faces_[k].in.data() : faces_[k ^ 1].out.data(),
                    [](double& cell, double& received) { cell = received; });
    }

private:
    struct Face {
        long extent[3] = {1, 1, 1};
        long edge[3]{};
        long guard[3]{};
        bool is_remote = false;
        std::vector<double> out;
        std::vector<double> in;
    };

    void for_box(const long* first, const long* extent, double* message, const auto& move) const {
        for (long i = 0; i < extent[0]; ++i)
            for (long j = 0; j < extent[1]; ++j) {
                double* const row = array_ + ((first[0] + i) * padded_[1] + first[1] + j) * padded_[2] + first[2];
                for (long k = 0; k < extent[2]; ++k) move(row[k], *message++);
            }
    }

    double* array_;
    long padded_[3] = {1, 1, 1};
    std::vector<Face> faces_;
    std::vector<MPI_Request> requests_;
};

} // namespace bench::twin
