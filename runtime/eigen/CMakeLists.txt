# Neither needs Eigen's headers to build.
ad_add_family(eigen_double family.c -DREAL=double -DWORD=f64)
ad_add_family(eigen_float family.c -DREAL=float -DWORD=f32)
