/* Calls through which no derivative passes, with the integers and handles that each writes. */
#include "runtime/mpi/model.h"

/* This folder's own. */
INERT(__ad_mpi_are_complete, V R);
INERT(__ad_mpi_awaited, R);
INERT(__ad_mpi_block, V V V V);
INERT(__ad_mpi_blocks, V V V R R V R);
INERT(__ad_mpi_check_not_awaited, R "site");
INERT(__ad_mpi_check_reach, V V V "room");
INERT(__ad_mpi_close, V);
INERT(__ad_mpi_complete_any, V W W W W);
INERT(__ad_mpi_complete_some, V W W W W V);
INERT(__ad_mpi_completed, V);
INERT(__ad_mpi_hold, V V);
INERT(__ad_mpi_in_place, V);
INERT(__ad_mpi_is_root, V);
INERT(__ad_mpi_join, V);
INERT(__ad_mpi_next_arrival, V);
INERT(__ad_mpi_next_before, V);
INERT(__ad_mpi_open_collective, V V V "site");
INERT(__ad_mpi_open_pair, V V V V "site");
INERT(__ad_mpi_posted, V R);
INERT(__ad_mpi_received, V R);
INERT(__ad_mpi_reduce, V V V V R V V);
INERT(__ad_mpi_root_stays, V);
INERT(__ad_mpi_set_audience, V V);
INERT(__ad_mpi_set_non_blocking, V);
INERT(__ad_mpi_span, V V);
INERT(__ad_remote_enter, "");
INERT(__ad_remote_leave, V);

/* The environment, and looks at messages. */
INERT(MPI_Abort, V V);
INERT(MPI_Error_class, V W);
INERT(MPI_Error_string, V W W);
INERT(MPI_Finalized, W);
INERT(MPI_Get_address, V W);
INERT(MPI_Get_count, R V W);
INERT(MPI_Get_elements, R V W);
INERT(MPI_Get_processor_name, W W);
INERT(MPI_Initialized, W);
INERT(MPI_Iprobe, V V V W W);
INERT(MPI_Is_thread_main, W);
INERT(MPI_Probe, V V V W);
INERT(MPI_Query_thread, W);
INERT(MPI_Wtick, "");
INERT(MPI_Wtime, "");

/* Communicators, groups and grids. */
INERT(MPI_Cart_coords, V V V W);
INERT(MPI_Cart_create, V V R R V W);
INERT(MPI_Cart_get, V V W W W);
INERT(MPI_Cart_rank, V R W);
INERT(MPI_Cart_shift, V V V W W);
INERT(MPI_Cart_sub, V R W);
INERT(MPI_Cartdim_get, V W);
INERT(MPI_Comm_compare, V V W);
INERT(MPI_Comm_create, V V W);
INERT(MPI_Comm_create_group, V V V W);
INERT(MPI_Comm_dup, V W);
INERT(MPI_Comm_free, W);
INERT(MPI_Comm_group, V W);
INERT(MPI_Comm_rank, V W);
INERT(MPI_Comm_remote_size, V W);
INERT(MPI_Comm_size, V W);
INERT(MPI_Comm_split, V V V W);
INERT(MPI_Comm_split_type, V V V V W);
INERT(MPI_Dims_create, V V W);
INERT(MPI_Dist_graph_create, V V R R R R V V W);
INERT(MPI_Dist_graph_create_adjacent, V V R R V R R V V W);
INERT(MPI_Dist_graph_neighbors, V V W W V W W);
INERT(MPI_Dist_graph_neighbors_count, V W W W);
INERT(MPI_Graph_create, V V R R V W);
INERT(MPI_Graph_neighbors, V V V W);
INERT(MPI_Graph_neighbors_count, V V W);
INERT(MPI_Group_excl, V V R W);
INERT(MPI_Group_free, W);
INERT(MPI_Group_incl, V V R W);
INERT(MPI_Group_rank, V W);
INERT(MPI_Group_size, V W);
INERT(MPI_Group_translate_ranks, V V R V W);
INERT(MPI_Topo_test, V W);

/* Datatypes. */
INERT(MPI_Type_commit, W);
INERT(MPI_Type_contiguous, V V W);
INERT(MPI_Type_create_hindexed, V R R V W);
INERT(MPI_Type_create_hindexed_block, V V R V W);
INERT(MPI_Type_create_hvector, V V V V W);
INERT(MPI_Type_create_indexed_block, V V R V W);
INERT(MPI_Type_create_resized, V V V W);
INERT(MPI_Type_create_struct, V R R R W);
INERT(MPI_Type_create_subarray, V R R R V V W);
INERT(MPI_Type_dup, V W);
INERT(MPI_Type_free, W);
INERT(MPI_Type_get_extent, V W W);
INERT(MPI_Type_get_true_extent, V W W);
INERT(MPI_Type_indexed, V R R V W);
INERT(MPI_Type_size, V W);
INERT(MPI_Type_vector, V V V V W);

/* Fortran's handles, for <ad/mpi_fortran.c>. Some libraries convert them by a cast. */
INERT(MPI_Status_c2f, R W);
INERT(MPI_Status_f2c, R W);
#ifndef MPI_Comm_f2c
#define CONVERTED(Name)                                                                            \
    INERT(MPI_##Name##_c2f, V);                                                                    \
    INERT(MPI_##Name##_f2c, V)
CONVERTED(Comm);
CONVERTED(Group);
CONVERTED(Info);
CONVERTED(Op);
CONVERTED(Request);
CONVERTED(Type);
#endif
