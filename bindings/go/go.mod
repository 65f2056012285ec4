module langvm

go 1.21
