module five

go 1.19
