# Writes the files that the manual compares with. They come from R 4.6.1.
fit <- ppr(breaks ~ wool * tension, data = warpbreaks, nterms = 1)
saveRDS(fit, "warpbreaks-fit.rds")
saveRDS(warpbreaks, "warpbreaks.rds")

air <- read.csv("airquality.csv")
fit <- ppr(Ozone ~ Solar.R + Wind + Temp + factor(Month), data = air, nterms = 2, max.terms = 5)
saveRDS(fit, "airquality-fit.rds")

set.seed(1)
train <- air[sample(nrow(air), 120), ]
train$heat <- as.numeric(scale(train$Temp))
saveRDS(ppr(Ozone ~ heat + Wind, data = train, nterms = 1), "airquality-train.rds")
again <- train[sample(nrow(train), replace = TRUE), ]
saveRDS(ppr(Ozone ~ heat + Wind, data = again, nterms = 1), "airquality-bootstrap.rds")

air$usual <- ave(air$Wind, air$Month)
saveRDS(ppr(Ozone ~ I(Wind - usual) + Temp, data = air, nterms = 1), "airquality-means.rds")

days <- data.frame(Day = 31:1, week = (30:0) %/% 7)
saveRDS(ppr(Ozone ~ Wind + Temp + week, data = merge(air, days), nterms = 1), "airquality-merged.rds")

set.seed(1)
gof <- function(d, i) ppr(Ozone ~ Wind + Temp, data = d[i, ], nterms = 1)$gof
saveRDS(boot::boot(air, gof, R = 5)$t[, 1], "airquality-boot.rds")
