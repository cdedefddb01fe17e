COPY (SELECT i + 1 AS id, r(i,'s',5) AS stars, string_agg(
               pick(i * 1000 + j,'w',['доставка','очень','хорошо','и','не','качество','заказ','пришёл','вовремя',
                                      '商品の品質','配送很快','非常满意','ありがとう','배송이','좋아요'])
               || pick(i * 1000 + j,'p',[' ',' ',' ',' ',' ',' ',' ',' ',' ',' ',' ',' ',', ',', ','. ','。',' "да" ',
                                         '.' || chr(10)]), '' ORDER BY j) || '.' AS note
      FROM range(getvariable('rows') // 40) t(i), range(14 + r(i,'n',330)::BIGINT) u(j) GROUP BY i ORDER BY i) TO 'reviews.csv';
