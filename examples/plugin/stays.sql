-- From the project's folder:  galley sql examples/plugin/stays.sql --plugin example.so
CREATE TEMPORARY VIEW stays USING ltsv
    OPTIONS (path 'examples/plugin/data/stays.ltsv', labels 'guest,hotel,arrival,price,remark');

SELECT fiscal_year(arrival) AS year, round(geometric_mean(price), 2) AS typical FROM stays GROUP BY 1 ORDER BY 1;

SELECT arrival, hotel, rounded_to(ewma(price, 0.5) OVER (ORDER BY arrival, hotel), 1) AS trend FROM stays ORDER BY 1, 2;

SELECT word, count(*) AS uses FROM stays LATERAL VIEW words(remark) w GROUP BY word ORDER BY 2 DESC, 1 LIMIT 2;

-- LUHN_DIGIT is at most 9, so in Parquet this would skip every row group whose ids start at 9 or above.
SELECT id FROM range(1, 100) WHERE id < luhn_digit(id);
